// Three strip charts, over a span of time that the operator picks. Each heading is a choice of what to draw.

import { byId, element, fill, setText, whenChanged } from "../dom.js";
import { NO_VALUE, significant } from "../format.js";
import { setOptions } from "../forms.js";
import { StripChart } from "../plots/strip-chart.js";

/** @typedef {import("../plots/strip-chart.js").Layout} Layout */

/** A chart scrolls by its width in this many steps, each of two or three pixels. */
const STEPS = 120;

/** By their headings. The legend pairs each label with its class. @type {Record<string, Layout & { legend: Record<string, string> }>} */
const PRESETS = {
  "Position, m": {
    leastSpan: 0.02,
    legend: { x: "", y: "second", target: "dashed" },
    traces: [
      { signal: "target_y_m", ink: "second", reference: true },
      { signal: "target_x_m", ink: "ink", reference: true },
      { signal: "y_m", ink: "second" },
      { signal: "x_m", ink: "ink" },
    ],
  },
  "Tension, N": {
    leastSpan: 0.04,
    legend: { filtered: "", target: "second dashed" },
    traces: [
      { signal: "tension_n", ink: "ink", faint: true },
      { signal: "target_tension_n", ink: "second", reference: true },
      { signal: "tension_filtered_n", ink: "ink" },
    ],
  },
  "Tilt, °": {
    leastSpan: 0.2,
    legend: { pitch: "", roll: "second", command: "dashed" },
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

/** @param {string} preset @param {number} index */
function chartFigure(preset, index) {
  const choice = element("select", { "aria-label": `Chart ${index + 1}` });
  const [legend, reading] = [element("ul", { class: "legend" }), element("output")];
  const canvas = element("canvas", { role: "img" });
  const caption = element("figcaption", {}, choice, legend, reading);
  const node = element("figure", {}, caption, element("div", { class: "plot" }, canvas));
  const chart = new StripChart(canvas);

  const offer = whenChanged((/** @type {string[]} */ signals) => {
    // A signal stays chosen between the runs that have it.
    const chosen = choice.value || preset;
    const names = new Set([...Object.keys(PRESETS), ...signals, chosen]);
    setOptions(
      choice,
      [...names].map((name) => [name, name]),
    ).value = chosen;
  });
  const showLegend = whenChanged((/** @type {string} */ chosen) => {
    const entries = Object.entries(PRESETS[chosen]?.legend ?? {});
    fill(legend, ...entries.map(([label, look]) => element("li", { class: look }, label)));
    canvas.ariaLabel = `${chosen} against time`;
  });
  let drawn = "";

  /** @param {import("../types.js").View} view @param {import("../history.js").History} history */
  function show({ signals, capabilities, live }, history) {
    const described = capabilities?.signals ?? [];
    offer(described.map(({ name }) => name));
    const chosen = choice.value;
    const { unit = "", meaning = "" } = described.find(({ name }) => name === chosen) ?? {};
    const value = live ? signals[chosen] : null;
    showLegend(chosen);
    choice.title = meaning;
    reading.hidden = chosen in PRESETS;
    setText(reading, value == null ? NO_VALUE : `${significant(value)} ${unit}`);

    const moment = `${chosen} ${span_s()} ${Math.floor((STEPS * history.end_s) / span_s())}`;
    if (moment === drawn) return;
    drawn = moment;
    const layout = PRESETS[chosen] ?? { traces: [{ signal: chosen, ink: "ink" }] };
    chart.show(layout, history.last(span_s()), span_s());
  }
  return { node, show };
}

/** @param {import("../history.js").History} history @returns {import("../types.js").Panel} */
export function chartsPanel(history) {
  const figures = Object.keys(PRESETS).map(chartFigure);
  fill(byId("charts"), ...figures.map(({ node }) => node));
  return (view) => figures.forEach(({ show }) => show(view, history));
}
