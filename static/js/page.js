// What the other modules share.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Handle an event on any element that matches, now or after a swap. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

const watchers = [];

/** Run once for each element that matches, now or after a swap. */
export function each(selector, prepare) {
  const done = new WeakSet();
  const run = () => {
    for (const element of $$(selector)) {
      if (done.has(element)) continue;
      done.add(element);
      prepare(element);
    }
  };
  watchers.push(run);
  run();
}
document.addEventListener("htmx:after:settle", () => watchers.forEach((run) => run()));

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const param = (name) => new URLSearchParams(location.search).get(name);

/** Change the URL's parameters; null removes one. With `push`, Back returns to the state before. */
export function remember(changes, push = false) {
  const url = new URL(location);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  if (url.href !== location.href) history[push ? "pushState" : "replaceState"]({}, "", url);
}

export function toast(text) {
  const note = make("p", {}, text);
  $("#toasts").append(note);
  setTimeout(() => note.remove(), 2000 + 40 * text.length);
}

export const plainClick = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey);
