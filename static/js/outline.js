// The outline lists the turns that the transcript holds, so it is as bounded as that is.

import { $, $$, each, make } from "./page.js";

const outline = $("#outline");

function entry(index, tone, text, failed) {
  const words = [make("span", {}, index), make("span", {}, text.trim().slice(0, 80))];
  if (failed) words.push(make("b", { title: "Failed" }, "!"));
  const link = make("a", { href: `?turn=${index}`, className: failed ? `${tone} failed` : tone, tabIndex: -1 }, ...words);
  link.dataset.turn = index;
  return link;
}

function entriesOf(row) {
  const [{ index }, tone] = [row.dataset, row.classList[1]];
  const said = tone === "record" ? null : $(":scope > .prose, :scope > .fold:not(.thought) span", row);
  const calls = $$(".call", row).map((call) => {
    const text = `${$("code", call).textContent} ${$(".telling", call).textContent}`;
    return entry(call.dataset.index ?? index, "tool", text, call.matches(".failed"));
  });
  const leaves = $$(":scope > .prose .tree :is(b, span)", row).map((leaf) => leaf.textContent + (leaf.matches("b") ? ":" : ""));
  const text = leaves.join(" ") || (said ?? $(".role", row)).textContent;
  return said || !calls.length ? [entry(index, tone, text), ...calls] : calls;
}

export function drawOutline(list) {
  outline.replaceChildren(...[...list.children].flatMap(entriesOf));
  outline.firstElementChild?.removeAttribute("tabindex"); // One stop for Tab; j and k do the rest.
  markOutline(list);
  follow();
}

export function markOutline(list) {
  $("[aria-current]", outline)?.removeAttribute("aria-current");
  const index = Number($(".chosen", list)?.dataset.index);
  const link = $$("a", outline).find((one) => one.dataset.turn >= index);
  link?.setAttribute("aria-current", "true");
}

/** The outline and the map keep pace with the transcript. */
function follow() {
  const { scrollTop, scrollHeight, clientHeight } = $("#scroller");
  const { firstElementChild: first, lastElementChild: last, dataset } = $("#scroller > .turns");
  if (first && $("#map")) {
    const [start, length] = [first.dataset.index, last.dataset.end - first.dataset.index].map((n) => (100 * n) / dataset.size);
    const width = Math.max((length * clientHeight) / scrollHeight, 2);
    $("#map .here").setAttribute("x", Math.min(start + (length * scrollTop) / scrollHeight, 100 - width));
    $("#map .here").setAttribute("width", width);
  }
  if (outline.matches(":hover")) return;
  outline.scrollTop = (scrollTop / (scrollHeight - clientHeight || 1)) * (outline.scrollHeight - outline.clientHeight);
}
$("#scroller").addEventListener("scroll", follow, { passive: true });
each("#map", follow);
new ResizeObserver(follow).observe(outline); // The findings above it arrive later.
