// Fields that map to the keys of a request, and the daemon's reply beneath them.

import { Refusal } from "./api.js";
import { element, fill, prose } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/**
 * One number, or with `parts` a list of them. It is left out of the request while it is empty.
 * @typedef {{ key: string, label: string, unit?: string, parts?: string[], value?: number | number[], required?: boolean }} NumberField
 */

const CONFIRM_MS = 4000;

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
  inputsNamed(form, key).forEach((input, index) => (input.value = String(values[index] ?? "")));
}

/** @param {HTMLSelectElement} select @param {[value: string, text: string][]} options */
export function setOptions(select, options) {
  const chosen = select.value;
  fill(select, ...options.map(([value, text]) => element("option", { value }, text)));
  if (options.some(([value]) => value === chosen)) select.value = chosen;
  return select;
}

/** @param {string} summary @param {...Child} children */
export function folded(summary, ...children) {
  return element(
    "details",
    {},
    element("summary", {}, summary),
    element("div", { class: "stack" }, ...children),
  );
}

/** @param {string} text @param {string} needs See permits.js. @param {"submit" | "button"} [type] */
export function button(text, needs, type = "button") {
  return element("button", { type, "data-needs": needs, disabled: "" }, text);
}

/** Where the outcome of a request is told. */
export class Reply {
  /** @param {HTMLElement} [node] */
  constructor(node = element("p", { class: "reply", role: "status" })) {
    this.node = node;
  }

  /** @param {string} text */
  say(text) {
    this.node.classList.remove("refused");
    fill(this.node, text);
  }

  /** @param {string} heading @param {string} message */
  refuse(heading, message) {
    this.node.classList.add("refused");
    fill(this.node, element("strong", {}, `${heading}: `), ...prose(message));
    this.node.scrollIntoView({ block: "nearest" });
  }

  /** @param {() => Promise<unknown>} request A string that it resolves to is shown. */
  async of(request) {
    this.say("");
    try {
      const outcome = await request();
      if (typeof outcome === "string") this.say(outcome);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.refuse(error.code === "unreachable" ? "Not confirmed" : "Refused", error.message);
    }
  }
}

/** A form that sends one request at a time. @param {Child[]} children @param {(form: HTMLFormElement) => Promise<unknown>} send */
export function requestForm(children, send, reply = new Reply()) {
  const form = element("form", { autocomplete: "off" }, ...children, reply.node);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    await reply.of(() => send(form)).finally(() => (form.ariaBusy = null));
  });
  return form;
}

/**
 * Holds a click back until it is repeated. A dialog would do, but would block the stop button.
 * Call it before adding other listeners.
 * @param {HTMLElement} target @param {() => string | null} question Null if this click needs no second thought.
 */
export function askTwice(target, question) {
  const text = target.textContent;
  let asking = 0;
  const relax = () => {
    clearTimeout(asking);
    asking = 0;
    target.textContent = text;
    target.classList.remove("asking");
  };
  target.addEventListener("click", (event) => {
    const asked = question();
    if (!asked) return;
    if (asking) return relax();
    event.preventDefault();
    event.stopImmediatePropagation();
    target.textContent = asked;
    target.classList.add("asking");
    asking = setTimeout(relax, CONFIRM_MS);
  });
}
