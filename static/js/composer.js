// The calls of a reply. The hidden `calls` field is the truth, and holds each call's arguments as text.

import { $, $$, each, make, on } from "./page.js";
import { fieldsFor, readObject } from "./arguments.js";
import { showPanel } from "./inspector.js";

const part = (card, name) => $(`[data-part=${name}]`, card);
const SOURCES = { live: "Run the tool for real", recorded: "From the recording", harness: "From the harness" };
let lists = 0;

each(".composer", (composer) => {
  composer.tools = new Map(JSON.parse(composer.dataset.tools).map((tool) => [tool.name, tool]));
  const options = [...composer.tools.values()].map((tool) => make("option", { value: tool.name }));
  composer.append(make("datalist", { id: `tool-names-${++lists}` }, ...options));
  draw(composer, JSON.parse($("[name=calls]", composer).value));
});

function draw(composer, calls) {
  $(".drafted", composer).replaceChildren();
  for (const call of calls) addCall(composer, call);
  save(composer);
}

function addCall(composer, call) {
  const card = $("template", composer).content.firstElementChild.cloneNode(true);
  card.dataset.id = call.id ?? "";
  for (const name of ["name", "arguments", "source", "result"]) part(card, name).value = call[name] ?? "";
  part(card, "name").setAttribute("list", $("datalist", composer).id);
  $(".drafted", composer).append(card);
  layOut(composer, card);
  return card;
}

/** Fields where the tool has a schema and the arguments are an object; otherwise their text. */
function layOut(composer, card) {
  const name = part(card, "name").value;
  const [tool, text, raw] = [composer.tools.get(name), part(card, "arguments"), part(card, "raw")];
  const fits = Boolean(tool && readObject(text.value));
  raw.disabled = !fits;
  raw.checked = !fits || card.wantsRaw;
  text.hidden = !raw.checked;
  part(card, "fields").replaceChildren(...(raw.checked ? [] : fieldsFor(tool, text)));
  const unknown = name ? "The agent has no tool of this name, but a model might still call it." : "";
  part(card, "hint").textContent = tool ? (tool.inferred ? "Fields inferred from the session's calls." : tool.hint) : unknown;
  part(card, "choice").hidden = !composer.dataset.results;
  const fromRecording = $("[value=recorded]", card);
  if (fromRecording) fromRecording.hidden = runs(composer, name) !== "live";
  if (fromRecording?.hidden && fromRecording.selected) part(card, "source").value = "";
  part(card, "source").options[0].textContent = SOURCES[runs(composer, name)] ?? "An error: no such tool";
}

function runs(composer, name) {
  return composer.tools.get(name)?.runs ?? (composer.dataset.results === "recorded" ? "recorded" : "");
}

function save(composer) {
  const calls = $$(".drafted-call", composer).map((card, number) => {
    card.ariaLabel = `Call ${number + 1}`;
    part(card, "name").dataset.field = `call-${number}`;
    part(card, "result").hidden = part(card, "source").value !== "typed";
    const values = ["name", "arguments", "source", "result"].map((name) => [name, part(card, name).value]);
    return { id: card.dataset.id, ...Object.fromEntries(values) };
  });
  $("[name=calls]", composer).value = JSON.stringify(calls);
  const form = composer.closest("form");
  if (form) $("[data-effects]", form)?.replaceChildren(effectsOf(composer, calls, $("[name=config]", form)));
}

function effectsOf(composer, calls, config) {
  const unanswered = calls.filter((call) => !call.source);
  const warning = (text) => make("span", { className: "real" }, text);
  // The tools are known for the config that the form was drawn with.
  if (unanswered.length && config?.value !== config?.defaultValue) {
    return warning("With this config, any call whose result you do not give may run for real.");
  }
  const real = [...new Set(unanswered.map((call) => call.name).filter((name) => runs(composer, name) === "live"))];
  if (!real.length) return calls.length ? "No tool runs for real." : "";
  return warning(`${new Intl.ListFormat("en").format(real)} ${real.length > 1 ? "run" : "runs"} for real.`);
}
on("input", "#step-form [name=config]", (config) => save($(".composer", config.form)));

// Tools may run, so Enter in a one-line field must not step by accident.
on("keydown", "#step-form input, .composer input", (_, event) => event.key === "Enter" && event.preventDefault());

const changed = (composer) => composer.dispatchEvent(new Event("input", { bubbles: true }));

// On the way down, so that the form's draft is saved after `calls` has been.
document.addEventListener("input", ({ target }) => {
  const [composer, card] = [target.closest(".composer"), target.closest(".drafted-call")];
  if (!composer) return;
  const which = target.dataset.part;
  if (which === "raw") card.wantsRaw = target.checked;
  if (which === "arguments") {
    card.wantsRaw = true;
    part(card, "raw").disabled = !(composer.tools.has(part(card, "name").value) && readObject(target.value));
  }
  if (which === "name" || which === "raw") layOut(composer, card);
  target.writeArgument?.();
  save(composer);
}, true);

on("click", "[data-add-call]", (button) => {
  const composer = button.closest(".composer");
  const card = addCall(composer, { name: button.dataset.addCall });
  changed(composer);
  ($(".arguments :is(textarea, select)", card) ?? part(card, "name")).focus();
});

on("click", "[data-part=remove]", (button) => {
  const composer = button.closest(".composer");
  button.closest(".drafted-call").remove();
  changed(composer);
  $("[data-add-call]", composer).focus();
});

async function load(holder) {
  const { content, calls } = JSON.parse(holder.dataset.reply);
  holder.closest("dialog")?.close();
  if (holder.dataset.at) await showPanel("step", [["at", holder.dataset.at]]);
  if ($("#inspector") && !$(".panel:not([hidden]) .composer")) await showPanel("step");
  const composer = $(".panel:not([hidden]) .composer") ?? $(".composer");
  $("[name=content]", composer).value = content;
  draw(composer, calls);
  changed(composer);
  $("[name=content]", composer).focus();
}
on("click", "button[data-reply]", load);
each("template[data-reply]", (template) => load(template).then(() => template.remove()));
