// Inflicting a failure on a simulated bench.

import { post } from "../api.js";
import { element } from "../dom.js";
import { words } from "../format.js";
import { button, labelled, numberField, readNumbers, requestForm, setOptions } from "../forms.js";

const SENSORS = ["camera", "load_cell"];
const DRIVES = ["roll", "pitch", "spool"];
const ALL = [...SENSORS, ...DRIVES, "inputs"];

/** What each failure can happen to, and the unit of its amount if it has one. @type {Record<string, [devices: string[], unit?: string]>} */
const KINDS = {
  silence: [ALL],
  unplug: [ALL],
  corrupt: [ALL],
  freeze: [SENSORS],
  repeat: [["camera"]],
  lose: [["camera"]],
  noise: [SENSORS, "m, N"],
  spike: [SENSORS, "m, N"],
  offset: [SENSORS, "m, N"],
  delay: [SENSORS, "s"],
  overload: [["load_cell"]],
  not_finite: [["load_cell"]],
  restart: [["load_cell", ...DRIVES]],
  late_reply: [DRIVES, "s"],
  alarm: [DRIVES],
  stall: [DRIVES],
  lose_replies: [DRIVES],
  refuse_position: [DRIVES],
  refuse_status: [DRIVES],
  ignore_move: [DRIVES],
  disable: [DRIVES],
  reverse: [["roll", "pitch"]],
  cut_tether: [[]],
  snag: [[]],
  push: [[], "m/s"],
  air_loss: [[]],
  emergency_stop: [[]],
  slow_loop: [[], "s"],
  recorder_failure: [[]],
  diverge: [[]],
};
const AMOUNT = { key: "amount", label: "Amount", required: true };
const DURATION = { key: "duration_s", label: "Duration", unit: "s", value: 2, required: false };

/** @param {string[]} names @returns {[string, string][]} */
const worded = (names) => names.map((name) => [name, words(name)]);

export function injectForm() {
  const kind = setOptions(element("select"), worded(Object.keys(KINDS)));
  const device = element("select");
  const deviceRow = labelled("Device", device);
  const amountRow = element("div");
  function fitToKind() {
    const [devices, unit] = KINDS[kind.value];
    setOptions(device, worded(devices));
    deviceRow.hidden = !devices.length;
    amountRow.hidden = !unit;
    amountRow.replaceChildren(unit ? numberField({ ...AMOUNT, unit }) : "");
  }
  kind.addEventListener("change", fitToKind);
  fitToKind();

  const rows = [labelled("Failure", kind), deviceRow, amountRow, numberField(DURATION)];
  return requestForm([...rows, button("Inject", "simulated control", "submit")], (form) =>
    post("/inject", {
      kind: kind.value,
      device: device.value || undefined,
      ...readNumbers(form, [AMOUNT, DURATION]),
    }),
  );
}
