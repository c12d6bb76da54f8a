// The three strip charts, over a span of time that the operator picks.

import { byId } from "../dom.js";
import { StripChart } from "../plots/strip-chart.js";

/** A chart scrolls by its width in this many steps, each of two or three pixels. */
const STEPS = 120;

/** @type {Record<string, import("../plots/strip-chart.js").Layout>} */
const CHARTS = {
  "position-chart": {
    leastSpan: 0.02,
    traces: [
      { signal: "target_y_m", ink: "second", reference: true },
      { signal: "target_x_m", ink: "ink", reference: true },
      { signal: "y_m", ink: "second" },
      { signal: "x_m", ink: "ink" },
    ],
  },
  "tension-chart": {
    leastSpan: 0.04,
    traces: [
      { signal: "tension_n", ink: "ink", faint: true },
      { signal: "target_tension_n", ink: "second", reference: true },
      { signal: "tension_filtered_n", ink: "ink" },
    ],
  },
  "tilt-chart": {
    leastSpan: 0.2,
    traces: [
      { signal: "roll_cmd_deg", ink: "second", reference: true },
      { signal: "pitch_cmd_deg", ink: "ink", reference: true },
      { signal: "roll_deg", ink: "second" },
      { signal: "pitch_deg", ink: "ink" },
    ],
  },
};

export function span_s() {
  return Number(/** @type {HTMLSelectElement} */ (byId("span")).value);
}

/** @param {import("../history.js").History} history @returns {import("../types.js").Panel} */
export function chartsPanel(history) {
  const charts = Object.entries(CHARTS).map(([id, layout]) => new StripChart(byId(id), layout));
  let drawn = "";
  return () => {
    const moment = `${span_s()} ${Math.floor((STEPS * history.end_s) / span_s())}`;
    if (moment === drawn) return;
    drawn = moment;
    const samples = history.last(span_s());
    for (const chart of charts) chart.show(samples, span_s());
  };
}
