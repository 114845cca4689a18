// What every page does: dialogs, menus, tabs, copying and keys.

import { $, $$, each, make, on, remember, toast } from "./page.js";
import "./requests.js";
import "./drafts.js";
import "./composer.js";
import "./inspector.js";
import "./causes.js";

// The server draws any state from its URL, and drawing runs nothing.
addEventListener("popstate", () => location.hash || location.reload());

for (const link of $$(".nav > a")) {
  if (location.pathname.startsWith(link.pathname)) link.setAttribute("aria-current", "page");
}

on("click", "[data-open]", (button) => $(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("htmx:after:settle", "#dialog", (dialog, event) => {
  if (event.target !== dialog || dialog.open) return;
  dialog.showModal();
  $("[autofocus]", dialog)?.focus();
});
$("#dialog").addEventListener("close", ({ target }) => target.open || target.replaceChildren());

document.addEventListener("click", ({ target }) => {
  for (const menu of $$(".menu[open]")) {
    if (menu.contains(target) && !target.closest(".menu > div > :is(a, button)")) continue;
    menu.open = false;
    if (menu.contains(target)) $("summary", menu).focus();
  }
});

on("click", "[data-copy]", async (button) => {
  const text = button.dataset.copy || button.previousElementSibling.textContent;
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied");
    button.querySelector("use")?.setAttribute("href", "#i-check");
    setTimeout(() => button.querySelector("use")?.setAttribute("href", "#i-copy"), 1500);
  } catch {
    toast("The browser does not allow copying here. Select the text instead.");
  }
});

on("click", "[data-unfold]", (button) => {
  button.previousElementSibling.classList.remove("long");
  button.closest("[tabindex]")?.focus({ preventScroll: true });
  button.remove();
});

on("change", "form[data-applies]", (form) => form.requestSubmit());
on("sent", "form", (form) => form.reset());
on("keydown", "[data-enter-sends]", (input, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  event.preventDefault();
  input.form.requestSubmit();
});

// An image's load error does not bubble.
const damaged = (image) => image.replaceWith(make("p", { className: "hint" }, "An image whose data is damaged."));
document.addEventListener("error", ({ target }) => target.matches?.(".attachment") && damaged(target), true);
each("img.attachment", (image) => image.complete && image.currentSrc && !image.naturalWidth && damaged(image));

function choose(tab) {
  const list = tab.parentElement;
  for (const other of list.children) {
    other.ariaSelected = other === tab;
    other.tabIndex = other === tab ? 0 : -1;
    document.getElementById(other.getAttribute("aria-controls")).hidden = other !== tab;
  }
  if (list.dataset.param) remember({ [list.dataset.param]: tab.getAttribute("aria-controls") });
  tab.dispatchEvent(new Event("chosen", { bubbles: true }));
}
each("[role=tab]", (tab) => (tab.tabIndex = tab.ariaSelected === "true" ? 0 : -1));
on("click", "[role=tab]", choose);
on("keydown", "[role=tab]", (tab, { key }) => {
  const list = tab.parentElement;
  const next = {
    ArrowRight: tab.nextElementSibling ?? list.firstElementChild,
    ArrowLeft: tab.previousElementSibling ?? list.lastElementChild,
  }[key];
  if (!next) return;
  choose(next);
  next.focus();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const typing = target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  const dialog = $("dialog[open]");
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    (target.closest("form") ?? $("form", dialog ?? $(".panel:not([hidden])") ?? $("#sink")))?.requestSubmit();
  } else if (key === "Escape" && !dialog) {
    const menu = $(".menu[open]");
    if (menu) $("summary", menu).focus(), (menu.open = false);
    else if (typing) ($("#scroller .chosen") ?? $("#scroller") ?? $("#main")).focus({ preventScroll: true });
  } else if (!typing && !dialog && !event.ctrlKey && !event.metaKey && !event.altKey && key.length === 1) {
    const holder = $$("[data-key]").find((element) => element.dataset.key === key);
    if (holder) event.preventDefault();
    if (holder?.matches("input")) holder.focus();
    else if (holder) holder.click();
    else document.dispatchEvent(new CustomEvent("shortcut", { detail: key }));
  }
});
