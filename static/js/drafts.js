// What is typed into a form with `data-draft="key"` survives a reload, for as long as the tab is open.

import { $, $$, each, on } from "./page.js";

const kept = (form) => $$("[name]:not([data-fixed], [type=file], [type=password])", form);
const isChoice = (input) => input.type === "checkbox" || input.type === "radio";
const nameOf = (input) => (isChoice(input) ? `${input.name}=${input.value}` : input.name);

on("input", "form[data-draft]", (form) => {
  const values = kept(form).map((input) => [nameOf(input), isChoice(input) ? input.checked : input.value]);
  try {
    sessionStorage.setItem(form.dataset.draft, JSON.stringify(Object.fromEntries(values)));
  } catch {
    // A draft too large for the browser's storage still works until the page is left.
  }
});

on("htmx:after:request", "form[data-draft]", (form, { target, detail: { ctx } }) => {
  if (target === form && ctx.response.status < 400) sessionStorage.removeItem(form.dataset.draft);
});

each("form[data-draft]", (form) => {
  const values = JSON.parse(sessionStorage.getItem(form.dataset.draft)) ?? {};
  for (const input of kept(form).filter((input) => nameOf(input) in values)) {
    const property = isChoice(input) ? "checked" : "value";
    if (input[property] === values[nameOf(input)]) continue;
    input[property] = values[nameOf(input)];
    input.closest("details")?.setAttribute("open", "");
  }
});

// The server answers with <template data-fill="name"> to put text in a field of the form in view.
each("template[data-fill]", (template) => {
  const input = $(`[name="${template.dataset.fill}"]`, $("dialog[open]") ?? $(".panel:not([hidden])"));
  input.value = template.dataset.text;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  input.focus();
  template.remove();
});
