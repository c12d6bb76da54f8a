// The recent past of the signals, for the trail and the strip charts.

/** @typedef {import("./types.js").Signals} Signals */
/** @typedef {{ at_s: number, signals: Signals }} Sample */

const KEPT_S = 120;
/** Samples farther apart than this are not joined by a line. */
export const GAP_S = 1;

export class History {
  /** @type {Sample[]} */
  #samples = [];

  /** @param {number} at_s @param {Signals} signals */
  add(at_s, signals) {
    if (at_s < this.end_s) this.clear();
    this.#samples.push({ at_s, signals });
    if (at_s - this.#samples[0].at_s > 1.1 * KEPT_S) this.#samples = this.last(KEPT_S);
  }

  clear() {
    this.#samples = [];
  }

  get end_s() {
    return this.#samples.at(-1)?.at_s ?? 0;
  }

  /** Oldest first. @param {number} span_s */
  last(span_s) {
    const from_s = this.end_s - span_s;
    let first = this.#samples.length;
    while (first > 0 && this.#samples[first - 1].at_s >= from_s) first -= 1;
    return this.#samples.slice(first);
  }
}
