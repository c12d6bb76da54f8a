// Signals against time, newest at the right, each with its reference dashed.

import { fixed } from "../format.js";
import { GAP_S } from "../history.js";
import { Surface, box, lines, ticks } from "./surface.js";

/** @typedef {import("../history.js").Sample} Sample */
/** @typedef {import("./surface.js").Point} Point */
/** @typedef {{ signal: string, ink: import("./surface.js").Ink, reference?: boolean, faint?: boolean }} Trace */
/** @typedef {{ traces: Trace[], leastSpan?: number }} Layout `leastSpan` keeps noise from filling the chart. */

const MARGIN = { left: 50, right: 12, top: 8, bottom: 22 };

/** Short enough for the margin, whatever a law logs. @param {number} value @param {number} decimals */
function axisLabel(value, decimals) {
  const isShort = decimals <= 4 && Math.abs(value) < 1e6;
  return isShort
    ? fixed(value, decimals)
    : Number(value.toPrecision(4)).toExponential().replace(/^0e.*/, "0");
}

export class StripChart {
  #surface;
  /** @type {Layout} */
  #layout = { traces: [] };
  /** @type {Sample[]} */
  #samples = [];
  #span_s = 30;

  /** @param {HTMLElement} canvas */
  constructor(canvas) {
    this.#surface = new Surface(canvas, () => this.#draw());
  }

  /** @param {Layout} layout @param {Sample[]} samples @param {number} span_s */
  show(layout, samples, span_s) {
    [this.#layout, this.#samples, this.#span_s] = [layout, samples, span_s];
    this.#draw();
  }

  #range() {
    let [low, high] = [Infinity, -Infinity];
    for (const { signals } of this.#samples) {
      for (const { signal } of this.#layout.traces) {
        low = Math.min(low, signals[signal] ?? low);
        high = Math.max(high, signals[signal] ?? high);
      }
    }
    if (low > high) low = high = 0;
    const leastSpan = this.#layout.leastSpan ?? (Math.abs(high) / 100 || Math.abs(low) || 1);
    const half = Math.max(1.15 * (high - low), leastSpan) / 2;
    // Ends on round values hold still while the data wanders.
    const step = ticks(-half, half, 10).step;
    const middle = (low + high) / 2;
    return [Math.floor((middle - half) / step) * step, Math.ceil((middle + half) / step) * step];
  }

  #draw() {
    const surface = this.#surface;
    if (!surface.clear()) return;
    const [left, right] = [MARGIN.left, surface.width - MARGIN.right];
    const [top, bottom] = [MARGIN.top, surface.snap(surface.height - MARGIN.bottom)];
    const [low, high] = this.#range();
    const xOf = (/** @type {number} */ age_s) => right - (age_s / this.#span_s) * (right - left);
    const yOf = (/** @type {number} */ value) => bottom - ((value - low) / (high - low)) * (bottom - top);

    const { values, decimals } = ticks(low, high, (bottom - top) / 22);
    for (const value of values) {
      const y = surface.snap(yOf(value));
      surface.stroke(
        lines([
          [left, y],
          [right, y],
        ]),
        value === 0 ? "rule" : "grid",
      );
      surface.label(axisLabel(value, decimals), [left - 6, y], "right");
    }
    for (const age_s of ticks(0, this.#span_s, (right - left) / 52).values) {
      const x = surface.snap(xOf(age_s));
      surface.stroke(
        lines([
          [x, top],
          [x, bottom + 4],
        ]),
        "grid",
      );
      surface.label(age_s ? `−${age_s} s` : "0", [x, bottom + 13]);
    }
    surface.within(box([left, 0], [right + 1, bottom + 1]), () => {
      for (const { signal, ink, reference, faint } of this.#layout.traces) {
        const stroke = reference ? { dash: [4, 3] } : faint ? { alpha: 0.25 } : { width: 1.5 };
        surface.stroke(lines(...this.#runs(signal, xOf, yOf)), ink, stroke);
      }
    });
  }

  /**
   * Unbroken stretches of a signal. A column of pixels keeps only its extremes, so that peaks survive.
   * @param {string} signal @param {(age_s: number) => number} xOf @param {(value: number) => number} yOf
   */
  #runs(signal, xOf, yOf) {
    const end_s = this.#samples.at(-1)?.at_s ?? 0;
    const column_s = 1 / (xOf(0) - xOf(1));
    /** @type {Point[][]} */
    const runs = [];
    let [run, last_s, column, kept] = [/** @type {Point[]} */ ([]), -Infinity, NaN, 0];
    for (const { at_s, signals } of this.#samples) {
      const value = signals[signal];
      if (value == null) {
        last_s = -Infinity;
        continue;
      }
      const broken = at_s - last_s > GAP_S;
      if (broken) runs.push((run = []));
      if (broken || Math.floor(at_s / column_s) !== column) [column, kept] = [Math.floor(at_s / column_s), 0];
      last_s = at_s;
      /** @type {Point} */
      const point = [xOf(end_s - at_s), yOf(value)];
      if (++kept <= 2) {
        run.push(point);
        continue;
      }
      const [first, second] = run.splice(-2);
      if ((point[1] - first[1]) * (point[1] - second[1]) <= 0) run.push(first, second);
      else run.push(Math.abs(point[1] - first[1]) > Math.abs(point[1] - second[1]) ? first : second, point);
    }
    return runs;
  }
}
