// The table's geometry on the screen, and the part of the picture that stands still.

import { fixed } from "../format.js";
import { box, lines, ticks } from "./surface.js";

/** @typedef {import("./surface.js").Point} Point */
/** @typedef {import("./surface.js").Surface} Surface */
/** @typedef {import("../types.js").Bench} Bench */

const MARGIN = { left: 54, right: 62, top: 26, bottom: 38 };
const RAIL_WIDTH = 5;

export class TableFrame {
  /** @param {Bench} bench @param {Surface} surface */
  constructor(bench, { width, height }) {
    const room = [width - MARGIN.left - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
    this.bench = bench;
    this.half_m = bench.size_m.map((side_m) => side_m / 2);
    this.usable_m = bench.target_reach_m;
    this.pixelsPerMetre = Math.max(1, Math.min(...room.map((size, axis) => size / bench.size_m[axis])));
    this.centre = [MARGIN.left + room[0] / 2, MARGIN.top + room[1] / 2];
  }

  /** @param {number[]} point_m @returns {Point} */
  pixel([x_m, y_m]) {
    return [this.centre[0] + x_m * this.pixelsPerMetre, this.centre[1] - y_m * this.pixelsPerMetre];
  }

  /** To the millimetre. @param {Point} pixel @returns {Point} */
  metres([x, y]) {
    const rounded = (/** @type {number} */ pixels) =>
      Math.round((1000 * pixels) / this.pixelsPerMetre) / 1000;
    return [rounded(x - this.centre[0]), rounded(this.centre[1] - y)];
  }

  /** @param {Point} point_m */
  isOnTable(point_m) {
    return point_m.every((value_m, axis) => Math.abs(value_m) <= this.half_m[axis]);
  }

  /** @param {Point} point_m @param {number} length_m */
  isReachable(point_m, length_m) {
    const { tether_attached, anchor_m } = this.bench;
    const tooFar =
      tether_attached && Math.hypot(point_m[0] - anchor_m[0], point_m[1] - anchor_m[1]) > length_m;
    return !tooFar && point_m.every((value_m, axis) => Math.abs(value_m) <= this.usable_m[axis]);
  }

  /** A rectangle about the centre, grown by some pixels. @param {number[]} half_m */
  outline([x_m, y_m], grown = 0, radius = 0) {
    const [[left, top], [right, bottom]] = [this.pixel([-x_m, y_m]), this.pixel([x_m, -y_m])];
    return box([left - grown, top - grown], [right + grown, bottom + grown], radius);
  }

  /** The edge of where a target may lie: inside the rails' margin, and within the tether. @param {number} length_m */
  reach(length_m) {
    const { tether_attached, anchor_m } = this.bench;
    const [x_m, y_m] = this.usable_m;
    if (!tether_attached) return this.outline(this.usable_m);
    // The rectangle's edge, with each point pulled in toward the anchor as far as the tether demands.
    const corners = [
      [-x_m, -y_m],
      [x_m, -y_m],
      [x_m, y_m],
      [-x_m, y_m],
    ];
    const steps = 200;
    const points = corners.flatMap((from, side) =>
      Array.from({ length: steps }, (_, step) => {
        const to = corners[(side + 1) % 4];
        const offset_m = from.map(
          (start_m, axis) => start_m + ((to[axis] - start_m) * step) / steps - anchor_m[axis],
        );
        const share = Math.min(1, length_m / Math.hypot(...offset_m));
        return offset_m.map((along_m, axis) => anchor_m[axis] + share * along_m);
      }),
    );
    const inside = points.filter(([x, y]) => Math.abs(x) <= x_m + 1e-9 && Math.abs(y) <= y_m + 1e-9);
    const path = lines(inside.map((point_m) => this.pixel(point_m)));
    path.closePath();
    return path;
  }

  /** @param {Surface} surface @param {number} length_m */
  draw(surface, length_m) {
    const slab = this.outline(this.half_m);
    const reach = this.reach(length_m);
    surface.fill(slab, "panel");
    surface.within(slab, () => this.#hatch(surface));
    surface.fill(reach, "slab");
    surface.within(reach, () => this.#grid(surface));
    surface.stroke(reach, "soft", { alpha: 0.55 });
    surface.stroke(this.outline(this.half_m, RAIL_WIDTH / 2, 4), "soft", { width: RAIL_WIDTH, alpha: 0.75 });
    this.#rulers(surface);
  }

  /** @param {Surface} surface */
  #hatch(surface) {
    const { width, height } = surface;
    /** @type {Point[][]} */
    const strokes = [];
    for (let x = -height; x < width; x += 7)
      strokes.push([
        [x, height],
        [x + height, 0],
      ]);
    surface.stroke(lines(...strokes), "rule", { alpha: 0.6 });
  }

  /** @param {number} axis @param {number} spacing The least, in pixels. */
  #ticks(axis, spacing) {
    const half_m = this.half_m[axis];
    const { values, decimals } = ticks(-half_m, half_m, (2 * half_m * this.pixelsPerMetre) / spacing);
    return values.map((value_m) => ({
      at: this.pixel([value_m, value_m])[axis],
      text: fixed(value_m, decimals),
      value_m,
    }));
  }

  /** @param {Surface} surface */
  #grid(surface) {
    for (const { at, value_m } of this.#ticks(0, 30)) {
      surface.stroke(
        lines([
          [surface.snap(at), 0],
          [surface.snap(at), surface.height],
        ]),
        value_m ? "grid" : "rule",
      );
    }
    for (const { at, value_m } of this.#ticks(1, 30)) {
      surface.stroke(
        lines([
          [0, surface.snap(at)],
          [surface.width, surface.snap(at)],
        ]),
        value_m ? "grid" : "rule",
      );
    }
  }

  /** @param {Surface} surface */
  #rulers(surface) {
    const [left, top] = this.pixel([-this.half_m[0], this.half_m[1]]);
    const [right, bottom] = this.pixel([this.half_m[0], -this.half_m[1]]).map(
      (edge) => edge + RAIL_WIDTH + 3,
    );
    for (const [spacing, length] of [
      [6, 3],
      [64, 7],
    ]) {
      const [across, up] = [0, 1].map((axis) => this.#ticks(axis, spacing).map(({ at }) => surface.snap(at)));
      for (const x of across)
        surface.stroke(
          lines([
            [x, bottom],
            [x, bottom + length],
          ]),
          "soft",
          { alpha: 0.6 },
        );
      for (const y of up)
        surface.stroke(
          lines([
            [right, y],
            [right + length, y],
          ]),
          "soft",
          { alpha: 0.6 },
        );
    }
    for (const { at, text } of this.#ticks(0, 64)) surface.label(text, [at, bottom + 17]);
    for (const { at, text } of this.#ticks(1, 64)) surface.label(text, [right + 38, at], "right");
    surface.label("x, m", [left - 10, bottom + 17], "right", "ink");
    surface.label("y, m", [right + 38, top - 17], "right", "ink");
  }
}
