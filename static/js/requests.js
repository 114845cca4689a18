// Around each htmx request: progress, a refusal beside its cause, and focus that survives the swap.

import { $, $$, make, toast } from "./page.js";

const SLOW_MS = 300;
const running = new Map();

const isQuiet = (element) => element.id === "stream" || element.hasAttribute("data-quiet");
const formOf = (element) => element.form ?? element.closest("form");

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  const source = ctx.sourceElement;
  if (isQuiet(source)) return;
  clearErrors(formOf(source));
  const button = ctx.request.submitter ?? (source.matches("form") ? $("button.primary", source) : source);
  const timer = setTimeout(() => button?.matches("button") && button.classList.add("busy"), SLOW_MS);
  running.set(ctx, { button, timer });
  $("#progress").classList.add("on");
});

document.addEventListener("htmx:before:swap", ({ detail: { ctx } }) => {
  const focused = document.activeElement;
  ctx.focus = focused === document.body ? null : { focused, id: focused.id, near: nearby(focused) };
});

// A swapped-out element no longer bubbles its events, and htmx then sends them to the document.
document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  const { button, timer } = running.get(ctx) ?? {};
  clearTimeout(timer);
  button?.classList.remove("busy");
  running.delete(ctx);
  $("#progress").classList.toggle("on", running.size > 0);
  if (ctx.focus && !ctx.focus.focused.isConnected && document.activeElement === document.body) {
    const candidates = [ctx.focus.id, ...ctx.focus.near].map((id) => document.getElementById(id));
    candidates.find(Boolean)?.focus({ preventScroll: true });
  }
});

function nearby(element) {
  const holder = element.parentElement?.closest("[id][tabindex]");
  return holder ? [holder.id, ...nearby(holder)] : [];
}

document.addEventListener("htmx:after:request", (event) => {
  const { ctx } = event.detail;
  if (ctx.response.status < 400) return;
  event.preventDefault();
  if (ctx.response.status === 401) return location.reload();
  const json = ctx.response.headers.get("Content-Type")?.startsWith("application/json");
  const { error, field } = json ? JSON.parse(ctx.text) : { error: `The server answered ${ctx.response.status}.` };
  if (!isQuiet(ctx.sourceElement)) showError(ctx.sourceElement, error, field, ctx.target);
});

document.addEventListener("htmx:error", ({ detail: { ctx } }) => {
  if (ctx && !ctx.response && !isQuiet(ctx.sourceElement)) {
    showError(ctx.sourceElement, "Venue did not answer. Check that it is still running, then try again.");
  }
});

function clearErrors(form) {
  if (!form) return;
  $$("[data-refusal]", form).forEach((note) => note.remove());
  $$("[aria-invalid]", form).forEach((input) => input.removeAttribute("aria-invalid"));
}

function showError(source, text, field, target) {
  const note = make("p", { className: "error", role: "alert", id: `refusal-${Date.now()}` }, text);
  note.dataset.refusal = "";
  const form = formOf(source);
  if (target?.matches?.(".panel") && !form) return target.replaceChildren(note);
  if (!form) return toast(text);
  const input = field && inputFor(form, field);
  if (input) {
    for (let fold = input.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    input.setAttribute("aria-invalid", "true");
    input.setAttribute("aria-errormessage", note.id);
    (input.closest(".field, .row") ?? input).after(note);
    input.focus();
  } else {
    const last = $(":scope > footer, :scope > .submit", form);
    last ? last.before(note) : form.append(note);
  }
  note.scrollIntoView({ block: "nearest" });
}

/** For `config.tools[2]`, the field named so, or else `config.tools`, `tools` or `config`. */
function inputFor(form, field) {
  const path = field.split(/[.[]/);
  const names = [field, path.slice(0, 2).join("."), path[1], path[0]];
  const inputs = $$("[name]:not([type=hidden]), [data-field]", form);
  return names.map((name) => name && inputs.find((input) => (input.dataset.field ?? input.name) === name)).find(Boolean);
}
