// Moving the spool.

import { post } from "../api.js";
import { element, setText } from "../dom.js";
import { NO_VALUE, fixed } from "../format.js";
import { button, numberField, readNumbers, requestForm, writeNumbers } from "../forms.js";
import { TO_MOVE } from "../permits.js";

const LENGTH = { key: "length_m", label: "Free length", unit: "m", required: true };
const SPEED = { key: "spool_speed_m_s", label: "Spool speed", unit: "m/s", value: 0.005 };

/** The length's field follows the spool, unless it holds a length that is yet to be sent. */
export function spoolSection() {
  const [lengthRow, hint] = [numberField(LENGTH), element("p", { class: "hint" })];
  const length = /** @type {HTMLInputElement} */ (lengthRow.querySelector("input"));
  length.placeholder = NO_VALUE;
  let typed = "";
  length.addEventListener("input", () => (typed = length.value));

  const rows = [lengthRow, numberField(SPEED), hint, button("Move spool", TO_MOVE, "submit")];
  const form = requestForm(rows, async () => {
    const sent = typed;
    await post("/step", readNumbers(form, [LENGTH, SPEED]));
    if (typed !== sent) return;
    typed = "";
    length.blur();
  });
  const section = element("section", {}, element("h3", {}, "Spool"), form);

  /** @type {import("../types.js").Panel} */
  function show({ status, signals, live }) {
    section.hidden = !status.devices.some(({ name }) => name === "spool");
    const length_m = live ? signals.length_m : null;
    const isHeld = typed !== "" || document.activeElement === length;
    setText(hint, isHeld ? `The free length is now ${fixed(length_m, 3)} m.` : "");
    if (!isHeld) writeNumbers(form, LENGTH.key, length_m == null ? [] : [Number(length_m.toFixed(3))]);
  }
  return { section, show };
}
