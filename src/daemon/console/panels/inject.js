// Injecting a failure into a simulated bench.

import { post } from "../api.js";
import { element, fill, prose, whenChanged } from "../dom.js";
import { words } from "../format.js";
import { button, labelled, numberField, readNumbers, requestForm, setOptions } from "../forms.js";

/** @typedef {import("../types.js").FailureKind} FailureKind */

const AMOUNT = { key: "amount", label: "Amount", required: true };
const DURATION = { key: "duration_s", label: "Duration", unit: "s", value: 2, required: false };

/** @param {string[]} names @returns {[string, string][]} */
const worded = (names) => names.map((name) => [name, words(name)]);

export function injectForm() {
  const [kind, device] = [element("select"), element("select")];
  const [deviceRow, amountRow] = [labelled("Device", device), element("div")];
  const meaning = element("p", { class: "hint" });
  /** @type {FailureKind[]} */
  let kinds = [];

  const askAmount = whenChanged((/** @type {string | null} */ unit) => {
    amountRow.hidden = !unit;
    fill(amountRow, unit && numberField({ ...AMOUNT, unit }));
  });
  function fitToChoice() {
    const chosen = kinds.find((offered) => offered.kind === kind.value);
    const targets = chosen?.targets ?? [];
    setOptions(device, worded(targets.flatMap(({ device }) => device ?? [])));
    deviceRow.hidden = !device.value;
    askAmount(targets.find((target) => (target.device ?? "") === device.value)?.amount_unit ?? null);
    fill(meaning, ...prose(chosen?.meaning ?? ""));
  }
  kind.addEventListener("change", fitToChoice);
  device.addEventListener("change", fitToChoice);

  const rows = [labelled("Failure", kind), deviceRow, amountRow, numberField(DURATION), meaning];
  const form = requestForm([...rows, button("Inject", "simulated control manual", "submit")], (form) =>
    post("/inject", {
      kind: kind.value,
      device: device.value || undefined,
      ...readNumbers(form, [AMOUNT, DURATION]),
    }),
  );

  const offer = whenChanged(
    (/** @type {{ failures: FailureKind[], devices: string[] }} */ { failures, devices }) => {
      kinds = failures
        .map((failure) => ({
          ...failure,
          targets: failure.targets.filter(({ device }) => !device || devices.includes(device)),
        }))
        .filter(({ targets }) => targets.length);
      setOptions(kind, worded(kinds.map(({ kind }) => kind)));
      fitToChoice();
    },
  );
  /** @type {import("../types.js").Panel} */
  const show = ({ status, capabilities }) =>
    offer({ failures: capabilities?.failures ?? [], devices: status.devices.map(({ name }) => name) });
  return { form, show };
}
