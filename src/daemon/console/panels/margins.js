// A loop's margins with the gains in use, beside those with the proposed ones.

import { element } from "../dom.js";
import { NO_VALUE, fixed } from "../format.js";

/** @typedef {import("../types.js").LoopReport} LoopReport */

/** @type {[label: string, key: keyof NonNullable<LoopReport["margins"]>, factor: number, decimals: number, unit: string][]} */
const MARGINS = [
  ["Gain margin, up", "gain_up_db", 1, 1, " dB"],
  ["Gain margin, down", "gain_down_db", 1, 1, " dB"],
  ["Phase margin", "phase_deg", 1, 0, "°"],
  ["Delay margin", "delay_s", 1000, 0, " ms"],
];

/** Tension has a loop for each tether length, so each figure is the worst of them. @param {LoopReport[]} loops */
function column(loops) {
  const stable = loops.every((loop) => loop.stable);
  const margins = MARGINS.map(([, key, factor, decimals, unit]) => {
    if (!stable || !loops.length) return NO_VALUE;
    const least = Math.min(...loops.map((loop) => loop.margins?.[key] ?? Infinity));
    return least === Infinity ? "∞" : fixed(least * factor, decimals) + unit;
  });
  const growth_per_s = Math.max(...loops.flatMap(({ poles }) => poles.map((pole) => pole.growth_per_s)));
  const verdict = element("span", { class: stable ? "good" : "bad" }, stable ? "stable" : "unstable");
  return loops.length
    ? [verdict, ...margins, `${growth_per_s > 0 ? "+" : ""}${fixed(growth_per_s, 2)} /s`]
    : [NO_VALUE, ...margins, NO_VALUE];
}

/** @param {LoopReport[]} inUse @param {LoopReport[]} proposed */
export function marginsTable(inUse, proposed) {
  const columns = [column(inUse), column(proposed)];
  const rows = ["Closed loop", ...MARGINS.map(([label]) => label), "Slowest pole"].map((label, row) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, label),
      ...columns.map((cells) => element("td", { class: "number" }, cells[row])),
    ),
  );
  const heads = ["In use", "Proposed"].map((title) =>
    element("th", { class: "number caps", scope: "col" }, title),
  );
  return element(
    "table",
    { class: "margins", "aria-label": "Margins" },
    element("tr", {}, element("td"), ...heads),
    ...rows,
  );
}
