// Which way the table slopes down, in the table view's directions, out to the tilt limit.

import { Surface, circle, lines, toward } from "./surface.js";

/** @typedef {import("../types.js").Signals} Signals */
/** @typedef {import("./surface.js").Point} Point */

/** The size of the tilt that the legs report. @param {Signals} signals */
export function tilt_deg({ roll_deg, pitch_deg }) {
  return roll_deg == null || pitch_deg == null ? null : Math.hypot(roll_deg, pitch_deg);
}

export class TiltDial {
  #surface;
  /** @type {Signals} */
  #signals = {};
  #limit_deg = 1;

  /** @param {HTMLElement} canvas */
  constructor(canvas) {
    this.#surface = new Surface(canvas, () => this.#draw());
  }

  /** @param {Signals} signals @param {number} limit_deg */
  show(signals, limit_deg) {
    [this.#signals, this.#limit_deg] = [signals, limit_deg];
    this.#draw();
  }

  #draw() {
    const surface = this.#surface;
    if (!surface.clear()) return;
    /** @type {Point} */
    const centre = [surface.snap(surface.width / 2), surface.snap(surface.height / 2 - 7)];
    const radius = Math.min(surface.width, surface.height - 14) / 2 - 7;
    const spoke = (/** @type {number} */ hour, /** @type {number} */ from) =>
      [from, radius].map((distance) => toward(centre, (hour * Math.PI) / 6, distance));
    surface.fill(circle(centre, radius), "slab");
    surface.stroke(circle(centre, radius / 2), "rule");
    surface.stroke(
      lines(...Array.from({ length: 12 }, (_, hour) => spoke(hour, hour % 3 ? radius - 4 : 0))),
      "rule",
    );
    surface.stroke(circle(centre, radius), "soft");
    surface.label(`${this.#limit_deg}°`, toward(centre, Math.PI / 4, radius + 9), "left");
    surface.label("the dot lies downhill", [centre[0], centre[1] + radius + 11]);

    // Positive pitch slopes down toward +x, and positive roll toward −y.
    /** @type {(roll_deg: number, pitch_deg: number) => Point} */
    const place = (roll_deg, pitch_deg) => {
      const perDegree = radius / Math.max(this.#limit_deg, Math.hypot(roll_deg, pitch_deg));
      return [centre[0] + pitch_deg * perDegree, centre[1] + roll_deg * perDegree];
    };
    const { roll_deg, pitch_deg, roll_cmd_deg, pitch_cmd_deg } = this.#signals;
    if (roll_cmd_deg != null && pitch_cmd_deg != null) {
      surface.stroke(circle(place(roll_cmd_deg, pitch_cmd_deg), 6), "second", { width: 1.25 });
    }
    if (roll_deg != null && pitch_deg != null) {
      surface.stroke(lines([centre, place(roll_deg, pitch_deg)]), "ink", { width: 1.5 });
      surface.fill(circle(place(roll_deg, pitch_deg), 3.5), "ink");
    }
  }
}
