// Fields that map to the keys of a request, and the daemon's reply beneath them.

import { element, fill, setText } from "./dom.js";
import { Reply } from "./reply.js";

/** @typedef {import("./dom.js").Child} Child */
/**
 * One number, or with `parts` a list of them. It is left out of the request while it is empty.
 * @typedef {{ key: string, label: string, unit?: string, parts?: string[], value?: number | number[], required?: boolean }} NumberField
 */

/** Longer than a double click, or than a held key takes to repeat. */
const READING_MS = 700;
const CONFIRM_MS = 5000;

/** @param {string} label @param {HTMLElement} control */
export function labelled(label, control) {
  control.setAttribute("aria-label", label);
  return element("label", { class: "field unitless" }, element("span", {}, label), control);
}

/** @param {NumberField} field */
export function numberField({ key, label, unit, parts, value, required }) {
  const inputs = (parts ?? [""]).map((part, index) => {
    const name = [label, part, unit && `in ${unit}`].filter(Boolean).join(" ");
    const input = element("input", {
      type: "number",
      step: "any",
      name: key,
      "aria-label": name,
    });
    input.value = String([value ?? []].flat()[index] ?? "");
    input.required = required ?? value !== undefined;
    return element("span", { class: "part", "data-part": part }, input);
  });
  const row = [
    element("span", {}, label),
    element("div", { class: "inputs" }, ...inputs),
    unit && element("span", {}, unit),
  ];
  return element("label", { class: unit ? "field" : "field unitless" }, ...row);
}

/** @param {HTMLElement} form @param {string} key */
function inputsNamed(form, key) {
  return [...form.querySelectorAll("input")].filter(({ name }) => name === key);
}

/** An empty part of a list counts as zero. @param {HTMLElement} form @param {NumberField[]} fields */
export function readNumbers(form, fields) {
  /** @type {Record<string, number | number[]>} */
  const values = {};
  for (const { key, parts } of fields) {
    const texts = inputsNamed(form, key).map(({ value }) => value);
    if (texts.some(Boolean)) values[key] = parts ? texts.map(Number) : Number(texts[0]);
  }
  return values;
}

/** @param {HTMLElement} form @param {string} key @param {number[]} values */
export function writeNumbers(form, key, values) {
  inputsNamed(form, key).forEach((input, index) => {
    const text = String(values[index] ?? "");
    if (input.value !== text) input.value = text;
  });
}

/** @param {HTMLSelectElement} select @param {[value: string, text: string][]} options */
export function setOptions(select, options) {
  const chosen = select.value;
  fill(select, ...options.map(([value, text]) => element("option", { value }, text)));
  if (options.some(([value]) => value === chosen)) select.value = chosen;
  return select;
}

/** Rows that can be folded away. What is in them still counts, so it is flagged while they are. @param {string} title @param {...Child} children */
export function folded(title, ...children) {
  const flag = element("strong", { class: "flag" });
  const rows = element("div", { class: "stack" }, ...children);
  const details = element("details", {}, element("summary", {}, title, flag), rows);
  const showFlag = () => {
    const values = [...rows.querySelectorAll(".field")].flatMap((field) => {
      const inputs = /** @type {NodeListOf<HTMLInputElement>} */ (field.querySelectorAll("input, textarea"));
      const texts = [...inputs].map(({ value }) => value.trim().replaceAll("\n", ", "));
      const value = texts.map((text) => text || "0").join(", ");
      return texts.some(Boolean) ? [`${field.firstChild?.textContent} ${value}`] : [];
    });
    setText(flag, values.length ? `Also sent: ${values.join(" · ")}` : "");
  };
  rows.addEventListener("input", showFlag);
  // A browser cannot point at a bad value that is out of sight.
  rows.addEventListener("invalid", () => (details.open = true), { capture: true });
  return details;
}

/** @param {string} text @param {string} needs See permits.js. @param {"submit" | "button"} [type] */
export function button(text, needs, type = "button") {
  return element("button", { type, "data-needs": needs, disabled: "" }, text);
}

/** A form that sends one request at a time. @param {Child[]} children @param {(form: HTMLFormElement) => Promise<unknown>} send */
export function requestForm(children, send, reply = new Reply()) {
  const form = element("form", { autocomplete: "off" }, ...children, reply.node);
  form.addEventListener("input", () => reply.clear());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    await reply.of(() => send(form)).finally(() => (form.ariaBusy = null));
  });
  return form;
}

/**
 * Holds a click back until it is repeated after a pause. A dialog would do, but would block the stop button.
 * Call it before adding other listeners.
 * @param {HTMLElement} target @param {() => string | null} question Null if this click needs no second thought.
 */
export function askTwice(target, question) {
  const text = target.textContent;
  let [asking, clicked_ms] = [0, -Infinity];
  const relax = () => {
    clearTimeout(asking);
    asking = 0;
    target.textContent = text;
    target.classList.remove("asking");
  };
  target.addEventListener("click", (event) => {
    const hasPaused = event.timeStamp - clicked_ms >= READING_MS;
    const [asked, isAnswer] = [question(), asking && hasPaused];
    clicked_ms = event.timeStamp;
    relax();
    if (!asked || isAnswer) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    target.textContent = asked;
    target.classList.add("asking");
    asking = setTimeout(relax, CONFIRM_MS);
  });
}
