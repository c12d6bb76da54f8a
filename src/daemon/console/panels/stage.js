// The table from above, and the figures beside it.

import { byId, setData, setText } from "../dom.js";
import { NO_VALUE, fixed, scaled } from "../format.js";
import { TO_MOVE, isExternal, obstacle } from "../permits.js";
import { TableView, pair, tetherState } from "../plots/table-view.js";
import { TiltDial } from "../plots/tilt-dial.js";
import { span_s } from "./charts.js";
import { notice } from "./notice.js";

/** @typedef {import("../types.js").Panel} Panel */
/** @typedef {import("../types.js").View} View */

/** @param {import("../history.js").History} history @param {(target_m: number[]) => Promise<unknown>} goTo @returns {Panel} */
export function tablePanel(history, goTo) {
  /** @type {string | null} */
  let hindrance = null;
  const table = new TableView((target_m) => {
    const reason = hindrance;
    if (!reason) return notice.of(() => goTo(target_m));
    notice.show("No target set", reason, (status) => obstacle(TO_MOVE, { status, live: true }) === reason);
  });
  const dial = new TiltDial(byId("tilt-dial"));

  return (view) => {
    const { bench, shadow } = view.status;
    hindrance = obstacle(TO_MOVE, view);
    setData(byId("table"), "aiming", String(!hindrance));
    setText(
      byId("table-hint"),
      hindrance ?? `Click or tap to set ${isExternal(view.status) ? "your controller's" : "a"} target.`,
    );
    const ghost_m = pair(shadow?.x_m, shadow?.y_m);
    table.show({ bench, signals: view.signals, trail: history.last(span_s()), ghost_m, aiming: !hindrance });
    dial.show(view.live ? view.signals : {}, bench.max_tilt_deg);
  };
}

/** @param {import("../types.js").Bench} bench @param {import("../types.js").Signals} signals */
function describeTether(bench, signals) {
  if (!bench.tether_attached) return "detached";
  const tether = tetherState(bench, signals);
  if (tether?.taut == null) return NO_VALUE;
  return tether.taut ? "taut" : "slack";
}

/** Fills each element that names a `data-signal`, times its `data-factor`, to its `data-decimals`. @returns {Panel} */
export function readoutsPanel() {
  const readouts = [...document.querySelectorAll("span")].filter(({ dataset }) => dataset.signal);
  return ({ status: { bench, shadow }, live, signals }) => {
    /** @type {import("../types.js").Signals} */
    const values = live ? { ...signals, residual_m: shadow?.residual_m } : {};
    for (const readout of readouts) {
      const { signal = "", factor = 1, decimals } = readout.dataset;
      setText(readout, fixed(scaled(values[signal], Number(factor)), Number(decimals)));
    }
    setText(byId("tether-state"), describeTether(bench, values));
    setData(byId("stage"), "shadow", String(Boolean(shadow)));
    setData(byId("stage"), "ideal", String(signals.ideal_x_m != null));
    setData(byId("stage"), "dock", String(Boolean(bench.dock_m)));
    setText(byId("dock-state"), values.docked == null ? NO_VALUE : values.docked ? "docked" : "free");
  };
}
