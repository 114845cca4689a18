// The transcript holds a bounded stretch of the session, and moves it as the user scrolls or jumps.

import { $, $$, each, make, on, param, plainClick, remember, toast } from "./page.js";
import { drawOutline, markOutline } from "./outline.js";

const MOST_ROWS = 150;
const MARGIN = 900; // Pixels from an edge at which the next window is fetched.

const scroller = $("#scroller");
const list = $(".turns", scroller);
const { base } = scroller.dataset;
let size = Number(list.dataset.size);
let queue = Promise.resolve();
let filling = false;

const first = () => Number(list.firstElementChild?.dataset.index ?? 0);
const end = () => Number(list.lastElementChild?.dataset.end ?? 0);
const below = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
const chosen = () => $(".chosen", list);
const toBottom = () => (scroller.scrollTop = scroller.scrollHeight);

/** One change at a time, so that each starts from the rows that the last one left. */
const inTurn = (work) => (queue = queue.then(work).catch((error) => toast(error.message)));

async function get(path) {
  const response = await fetch(base + path, { headers: { "HX-Request": "true" } }).catch(() => null);
  if (!response) throw new Error("Venue did not answer. Check that it is still running.");
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).error ?? "Sign in again.");
  return response.text();
}

const parse = (html) => make("template", { innerHTML: html }).content.firstElementChild;

async function fetchRows(query) {
  const fetched = parse(await get(`turns/?${query}`));
  size = Number((list.dataset.size = fetched.dataset.size));
  return [...fetched.children];
}

/** Make a change without moving `anchor` on the screen. */
function steady(anchor, change) {
  const top = anchor?.getBoundingClientRect().top;
  change();
  if (anchor?.isConnected) scroller.scrollTop += anchor.getBoundingClientRect().top - top;
}

function settle() {
  htmx.process(list);
  drawOutline(list);
  markStepping();
  offerNewest();
}

const offerNewest = () => ($("#newest").hidden = end() >= size && below() < MARGIN);

/** A line above the turn that the composer's reply would take the place of. */
function markStepping() {
  $(".stepping", list)?.classList.remove("stepping");
  document.getElementById(`turn-${$("#step-form [name=at]")?.value}`)?.classList.add("stepping");
}

async function loadEarlier() {
  const rows = await fetchRows(`before=${first()}`);
  steady(list.firstElementChild, () => {
    list.prepend(...rows);
    while (list.childElementCount > MOST_ROWS) list.lastElementChild.remove();
  });
  settle();
}

async function loadLater(grown = false) {
  // A reply that was waiting for its results is read again with them.
  const last = list.lastElementChild;
  const again = grown && last && $(".outcome.warn", last) ? last : null;
  const rows = await fetchRows(`from=${again ? again.dataset.index : end()}`);
  steady(again ? again.previousElementSibling : last, () => {
    again?.remove();
    list.append(...rows);
    while (list.childElementCount > MOST_ROWS) list.firstElementChild.remove();
  });
  settle();
}

const atArchive = () => list.firstElementChild?.matches(".record");

function fill() {
  offerNewest();
  const wanted = () =>
    (scroller.scrollTop < MARGIN && first() > 0 && !atArchive() && loadEarlier) ||
    (below() < MARGIN && end() < size && loadLater);
  if (filling || !wanted()) return;
  filling = true;
  inTurn(async () => {
    try {
      for (let load, rounds = 0; (load = wanted()) && rounds < 4; rounds++) await load();
    } finally {
      filling = false;
    }
  });
}

async function jump(index) {
  list.replaceChildren(...(await fetchRows(index === null ? "" : `turn=${index}`)));
  settle();
}

async function goTo(index, block = "center") {
  if (!document.getElementById(`turn-${index}`)) await jump(index);
  const element = document.getElementById(`turn-${index}`);
  if (!element) return toast(`This session has no turn ${index}. The last is ${size - 1}.`);
  choose(element);
  element.scrollIntoView({ block: element.offsetHeight > scroller.clientHeight ? "start" : block });
  element.focus({ preventScroll: true });
}

async function goToNewest() {
  if (end() < size) await jump(null);
  toBottom();
}

/** Take a turn in hand, and fetch what can be done with it. */
async function choose(element) {
  if (element === chosen()) return;
  const { index } = element.dataset;
  steady(element, () => {
    chosen()?.classList.remove("chosen");
    $(".turn-actions", list)?.remove();
    element.classList.add("chosen");
  });
  remember({ turn: index });
  markOutline(list);
  document.dispatchEvent(new CustomEvent("turn", { detail: Number(index) }));
  const actions = parse(await get(`turns/${index}/actions/`).catch((error) => toast(error.message) ?? ""));
  if (!actions || element !== chosen() || $(".turn-actions", element)) return;
  element.append(actions);
  htmx.process(actions);
  const hidden = actions.getBoundingClientRect().bottom - scroller.getBoundingClientRect().bottom;
  if (hidden > 0 && hidden < 80) scroller.scrollTop += hidden + 8;
}

async function move(step) {
  const rows = [...list.children];
  const row = chosen()?.closest(".turn");
  const { top, bottom } = scroller.getBoundingClientRect();
  const inView = rows.filter((one) => one.getBoundingClientRect().bottom > top && one.getBoundingClientRect().top < bottom);
  if (!row) return inView.length && goTo(inView.at(step > 0 ? 0 : -1).dataset.index, "nearest");
  if (step < 0 && !row.previousElementSibling && first() > 0) await loadEarlier();
  const index = step > 0 ? row.dataset.end : row.previousElementSibling?.dataset.index;
  if (index < size) await goTo(index, "nearest");
}

async function goToFailure(back) {
  const index = JSON.parse(await get(`failure/?turn=${chosen()?.dataset.index ?? ""}${back ? "&back" : ""}`));
  if (index === null) return toast("No call in this session failed.");
  await goTo(index);
  $("details", chosen())?.setAttribute("open", "");
}

const SHORTCUTS = {
  j: () => move(1),
  k: () => move(-1),
  e: () => goToFailure(false),
  E: () => goToFailure(true),
  g: () => goTo(0),
  G: () => goTo(size - 1),
  o: () => chosen() && $$(".call > details, .call.chosen > details", chosen().closest(".turn")).forEach((fold) => (fold.open = !fold.open)),
};
document.addEventListener("shortcut", ({ detail }) => SHORTCUTS[detail] && inTurn(SHORTCUTS[detail]));

on("click", "#scroller [data-index]", (element, { target }) => target.closest("a, button") || choose(element));
on("click", "[data-failure]", () => inTurn(() => goToFailure(false)));
on("click", "#map", (map, { clientX }) => {
  const { left, width } = map.getBoundingClientRect();
  inTurn(() => goTo(Math.min(Math.max(Math.floor((size * (clientX - left)) / width), 0), size - 1)));
});
on("click", "#newest", () => inTurn(goToNewest).then(() => scroller.focus()));
on("click", "[data-archive]", (button) =>
  inTurn(async () => {
    const card = button.closest(".turn");
    await loadEarlier();
    card.scrollIntoView({ block: "end" });
    card.focus({ preventScroll: true });
  }),
);
on("click", "a[data-turn]", (link, event) => {
  if (!plainClick(event)) return;
  event.preventDefault();
  link.closest("dialog")?.close();
  // A link that also opens a panel leaves the focus to that panel.
  if (link.dataset.panel && list.contains(link)) choose(link.closest(".turn"));
  else inTurn(() => goTo(link.dataset.turn));
});
on("submit", "#go", (form, event) => {
  event.preventDefault();
  const index = Number(form.turn.value);
  form.reset();
  inTurn(() => goTo(index));
});

// New turns appear where the user is at the end, and the view follows them only if it was at the bottom.
function catchUp(news) {
  if (news?.session && news.session !== scroller.dataset.session) return;
  document.body.dispatchEvent(new Event("grew"));
  inTurn(async () => {
    const following = below() < 80;
    if (news?.size < size) await jump(null);
    else if (end() >= size) await loadLater(true);
    else size = news?.size ?? size;
    stopWriting();
    if (following) await goToNewest();
  });
}
document.addEventListener("session", ({ detail }) => catchUp(JSON.parse(detail.data)));
document.addEventListener("connected", ({ detail }) => {
  const now = JSON.parse(detail.data);
  if (now !== null && (now !== size || $("#facts .busy"))) catchUp({ size: now });
});
document.addEventListener("sent", () => inTurn(goToNewest));

const writing = $("#writing");
const stopWriting = () => (writing.closest(".turns").hidden = true);
document.addEventListener("status", () => inTurn(stopWriting));
document.addEventListener("text", ({ detail }) =>
  inTurn(() => {
    const reply = JSON.parse(detail.data);
    if (reply?.index !== size || end() < size) return;
    const following = below() < 80;
    writing.textContent = reply.text;
    writing.closest(".turns").hidden = false;
    if (following) toBottom();
  }),
);

// A notice above or below must not push the newest turn out of view.
let height = scroller.clientHeight;
new ResizeObserver(() => {
  const lost = height - scroller.clientHeight;
  height = scroller.clientHeight;
  if (lost > 0 && below() - lost < 2) toBottom();
}).observe(scroller);

$("#bottom")?.remove();
scroller.addEventListener("scroll", fill, { passive: true });
each("#step-form", markStepping);
drawOutline(list);
const opened = param("turn") ?? $("#step-form [name=at]")?.value;
if (!document.getElementById(`turn-${opened}`)) toBottom();
// A reopened step brings its turn into view.
inTurn(() => opened && opened < size && goTo(opened)).then(fill);
