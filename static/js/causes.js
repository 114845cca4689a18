// The turns that an explanation blames are marked in the transcript, whichever of the two is drawn first.

import { $$, each } from "./page.js";

function mark() {
  const blamed = new Set($$("#panel-explain [data-cause]").map((link) => link.dataset.cause));
  if (!blamed.size && !document.querySelector(".blamed")) return;
  for (const turn of $$("#scroller [data-index]")) turn.classList.toggle("blamed", blamed.has(turn.dataset.index));
}

each("#panel-explain", () => {
  mark();
  document.addEventListener("htmx:after:settle", mark);
});
