// The inspector's panels. Each keeps its state while hidden, and the URL holds the open one's.

import { $, $$, each, on, param, plainClick, remember } from "./page.js";

const RETYPED = 400; // A result of more characters is more likely to be edited than replaced.
const PAGE_PARAMS = ["turn", "view", "page", "sort", "q", "failed", "json"];
const panelParams = () => [...new URLSearchParams(location.search)].filter(([name]) => !PAGE_PARAMS.includes(name));

/** Open a panel. With `query` it is drawn again from those parameters. */
export async function showPanel(name, query) {
  const panel = $(`#panel-${name}`);
  const before = $(".panel:not([hidden])");
  before.params = panelParams();
  for (const other of $$("#inspector > .panel")) other.hidden = other !== panel;
  const radio = $(`#inspector > .switch [value="${name}"]`);
  radio.checked = true;
  radio.parentElement.hidden = false;

  const cleared = before.params.map(([key]) => [key, null]);
  const params = Object.fromEntries([...cleared, ...(query ?? panel.params ?? [])]);
  remember({ ...params, panel: name === "step" ? null : name }, Boolean(query));
  const stale = "follows" in panel.dataset && panel.turn !== param("turn");
  if (query || stale || !("drawn" in panel.dataset)) await draw(panel);
}

async function draw(panel) {
  panel.turn = param("turn");
  panel.setAttribute("hx-sync", "this:replace");
  const url = `${$("#inspector").dataset.base}panels/${panel.id.slice("panel-".length)}/${location.search}`;
  await htmx.ajax("GET", url, { source: panel, target: panel, swap: "innerHTML" });
  panel.dataset.drawn = "";
}

for (const panel of $$("#inspector > .panel:not([hidden])")) {
  if ("drawn" in panel.dataset) panel.turn = param("turn");
  else draw(panel);
}
on("change", "#inspector > .switch input", (radio) => showPanel(radio.value));

on("click", "a[data-panel]", async (link, event) => {
  if (!$("#inspector") || link.pathname !== location.pathname || !plainClick(event)) return;
  event.preventDefault();
  link.closest("dialog")?.close();
  const panel = $(`#panel-${link.dataset.panel}`);
  await showPanel(link.dataset.panel, [...new URLSearchParams(link.search)]);
  if ($(".result", panel)) return;
  panel.scrollTop = 0;
  const typed = param("typed") && $("[data-part=result]:not([hidden])", panel);
  (typed || $("[name=content]", panel) || panel).focus();
  if (typed) typed.setSelectionRange(0, typed.value.length < RETYPED ? typed.value.length : 0);
});

document.addEventListener("turn", () => {
  const panel = $(".panel[data-follows]:not([hidden])");
  if (panel && panel.turn !== param("turn")) draw(panel);
});

// A result is a job, and its URL reopens it.
each(".panel .result[data-job]", (result) => {
  const { job } = result.dataset;
  const panel = result.closest(".panel");
  if (param("job") !== job && !panel.hidden) {
    remember({ job, at: null, after: null, typed: null }, true);
    $(`[aria-controls="${CSS.escape(param("tab"))}"]`, result)?.click(); // The tab that was in use stays.
    const form = $("form[data-draft]", panel);
    if (form) form.dataset.draft = `${form.dataset.draft.split(" ", 2).join(" ")} ${job}`;
  }
  reveal(result);
});

function reveal(result) {
  result.scrollIntoView({ block: result.offsetHeight > result.closest(".panel").clientHeight ? "start" : "nearest" });
  $("[role=tabpanel]:not([hidden]) .band.new", result)?.scrollIntoView({ block: "nearest" });
}
on("chosen", ".result", reveal);
on("htmx:after:settle", ".result .prompt-body", (body, { target }) => target === body && reveal(body.closest(".result")));
