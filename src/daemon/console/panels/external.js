// The external controller: how it is doing, what it logs, and handing the floater to it and back.

import { post } from "../api.js";
import { element, figures, setText } from "../dom.js";
import { NO_VALUE, milliseconds, significant } from "../format.js";
import { button, numberField, readNumbers, requestForm } from "../forms.js";
import { TO_MOVE } from "../permits.js";
import { tetherState } from "../plots/table-view.js";

/** @typedef {import("../types.js").View} View */

const LOGGED_PREFIX = "law_";
/** @type {Record<string, string | undefined>} */
const STATES = { idle: "starts with arming", ready: "ready", running: "in command", failed: "failed" };

/** @type {import("../forms.js").NumberField[]} */
const REFERENCES = [
  { key: "target_m", label: "Target", unit: "m", parts: ["x", "y"] },
  { key: "tension_n", label: "Tension", unit: "N" },
];

/** The references that keep things as they are. @param {View} view */
function present({ status: { bench }, signals }) {
  const target_m = [signals.x_m, signals.y_m].map((at_m, axis) => {
    const reach_m = bench.target_reach_m[axis];
    return Math.min(Math.max(at_m ?? 0, -reach_m), reach_m);
  });
  return { target_m, tension_n: tetherState(bench, signals)?.taut ? signals.tension_filtered_n : null };
}

export function externalPane() {
  /** @type {View} */
  let latest;
  const [name, facts] = [element("code"), figures()];
  const hint = element("p", { class: "hint" }, "An empty field keeps the present position or tension.");
  const handOver = requestForm(
    [...REFERENCES.map(numberField), hint, button("Hand over", TO_MOVE, "submit")],
    (form) => post("/step", { mode: "external", ...present(latest), ...readNumbers(form, REFERENCES) }),
  );
  const takeBack = requestForm([button("Take back and hold", `${TO_MOVE} external`, "submit")], () => {
    const references = present(latest);
    return post("/step", { mode: references.tension_n ? "tension" : "position", ...references });
  });
  const pane = element("div", { class: "stack" }, handOver, takeBack, element("p", {}, name), facts.node);

  /** @param {View} view */
  function show(view) {
    latest = view;
    const { controller } = view.status;
    if (!controller) return;
    const logged = Object.entries(view.signals).filter(([signal]) => signal.startsWith(LOGGED_PREFIX));
    const rows = [
      ["State", STATES[controller.state] ?? controller.state],
      ["Delay", milliseconds(controller.delay_s)],
      ["Round trip", milliseconds(controller.round_trip_s)],
      ["Ignored messages", String(controller.ignored)],
      ...logged.map(([signal, value]) => [signal, value == null ? NO_VALUE : String(significant(value))]),
    ];
    setText(name, controller.name);
    facts.show(view.live ? rows : rows.map(([label]) => [label, NO_VALUE]));
  }
  return { pane, show };
}
