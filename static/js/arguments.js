// Fields made from a tool's schema. Each edits one key of the arguments' JSON text.

import { make } from "./page.js";

/** Numbers keep their digits, however many there are. */
const parse = (text) =>
  JSON.parse(text, (_, value, context) => (typeof value === "number" && context ? JSON.rawJSON(context.source) : value));

export function readObject(text) {
  try {
    const value = parse(text.trim() || "{}");
    return value?.constructor === Object && !JSON.isRawJSON?.(value) ? value : null;
  } catch {
    return null;
  }
}

export function fieldsFor(tool, text) {
  const values = new Map(Object.entries(readObject(text.value)));
  const extra = [...values.keys()].filter((name) => !tool.fields.some((field) => field.name === name));
  const fields = [...tool.fields, ...extra.map((name) => ({ name, type: "any", choices: [], hint: "" }))];
  return fields.map((field) => {
    const value = values.get(field.name);
    const input = inputFor(field, shown(value, field.type));
    input.writeArgument = () => {
      if (input.value === "") values.delete(field.name);
      else values.set(field.name, read(input.value, field.type));
      text.value = JSON.stringify(Object.fromEntries(values), null, 2);
    };
    const mark = field.required ? [make("span", { ariaHidden: true, title: "Required" }, "*")] : [];
    return make("label", { className: "argument", title: field.hint }, make("span", {}, field.name, ...mark), input);
  });
}

function inputFor(field, value) {
  const choices = field.type === "boolean" ? ["true", "false"] : field.choices;
  const options = [...new Set(["", ...choices, value])].map((choice) => make("option", { value: choice }, choice));
  const input = choices.length
    ? make("select", {}, ...options)
    : make("textarea", { rows: 1, spellcheck: false, placeholder: field.type === "any" ? "text or JSON" : field.type });
  return Object.assign(input, { value, ariaLabel: field.name });
}

function shown(value, type) {
  if (value === undefined) return "";
  return typeof value === "string" && read(value, type) === value ? value : JSON.stringify(value);
}

/** A value of the wrong type stays as typed, since models send those too. */
function read(text, type) {
  try {
    return type === "string" ? text : parse(text);
  } catch {
    return text;
  }
}
