// The table from above, live. A click, a tap, or the arrow keys and Enter pick a target.

import { byId } from "../dom.js";
import { drawBodies, drawDock, drawProbe } from "./payload-marks.js";
import { Surface } from "./surface.js";
import { TableFrame } from "./table-frame.js";
import {
  drawAim,
  drawFloater,
  drawGhost,
  drawIdeal,
  drawLastSeen,
  drawSlope,
  drawTarget,
  drawTether,
  drawTrail,
} from "./table-marks.js";

/** @typedef {import("./surface.js").Point} Point */
/** @typedef {import("../types.js").Bench} Bench */
/**
 * @typedef {object} Scene
 * @property {Bench} bench
 * @property {import("../types.js").Signals} signals
 * @property {import("../history.js").Sample[]} trail
 * @property {Point | null} ghost_m
 * @property {boolean} aiming Whether a target would be taken now.
 */

/** @type {Record<string, Point | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** @param {number | null | undefined} first @param {number | null | undefined} second @returns {Point | null} */
export function pair(first, second) {
  return first == null || second == null ? null : [first, second];
}

/** The spare length of the tether, and whether it pulls; null for what is not known. @param {Bench} bench @param {import("../types.js").Signals} signals */
export function tetherState(
  { tether_attached, anchor_m, taut_n },
  { x_m, y_m, length_m, tension_filtered_n },
) {
  if (!tether_attached || x_m == null || y_m == null) return null;
  const slack_m = length_m == null ? null : length_m - Math.hypot(x_m - anchor_m[0], y_m - anchor_m[1]);
  // The load cell knows better than the pose, whose noise is as large as the tether's stretch.
  if (tension_filtered_n != null) return { slack_m, taut: tension_filtered_n > taut_n };
  return { slack_m, taut: slack_m == null ? null : slack_m <= 0 };
}

export class TableView {
  #still = new Surface(byId("table-still"), () => this.#draw(true));
  #moving = new Surface(byId("table"), () => this.#draw(true));
  /** @type {Scene | null} */
  #scene = null;
  /** @type {TableFrame | null} */
  #frame = null;
  /** @type {Point | null} */
  #aim_m = null;
  #reachDrawnFor_m = 0;

  /** @param {(target_m: Point) => void} pick */
  constructor(pick) {
    const { canvas } = this.#moving;
    const under = (/** @type {MouseEvent} */ event) =>
      this.#frame?.metres([event.offsetX, event.offsetY]) ?? null;
    canvas.addEventListener("pointermove", (event) =>
      this.#aim(event.pointerType === "touch" ? null : under(event)),
    );
    canvas.addEventListener("pointerleave", () => this.#aim(null));
    canvas.addEventListener("blur", () => this.#aim(null));
    canvas.addEventListener("click", (event) => {
      const target_m = under(event);
      if (target_m && this.#frame?.isOnTable(target_m)) pick(target_m);
    });
    canvas.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && this.#aim_m) pick(this.#aim_m);
      const direction = ARROWS[event.key];
      if (!direction) return;
      event.preventDefault();
      this.#nudge(direction, event.shiftKey ? 1 : 10);
    });
  }

  /** @param {Scene} scene */
  show(scene) {
    this.#scene = scene;
    this.#draw(scene.bench !== this.#frame?.bench);
  }

  /** @param {Point} direction @param {number} step_mm */
  #nudge(direction, step_mm) {
    const { target_x_m, target_y_m, x_m, y_m } = this.#scene?.signals ?? {};
    const from_m = this.#aim_m ?? pair(target_x_m, target_y_m) ?? pair(x_m, y_m) ?? [0, 0];
    const moved = (/** @type {number} */ axis) =>
      Math.round(1000 * from_m[axis] + step_mm * direction[axis]) / 1000;
    if (this.#frame?.isOnTable([moved(0), moved(1)])) this.#aim([moved(0), moved(1)]);
  }

  /** @param {Point | null} aim_m */
  #aim(aim_m) {
    this.#aim_m = aim_m && this.#frame?.isOnTable(aim_m) ? aim_m : null;
    this.#draw(false);
  }

  /** @param {boolean} afresh Whether the rails and rulers need drawing too. */
  #draw(afresh) {
    const surface = this.#moving;
    if (!this.#scene || !surface.clear()) return;
    const { bench, signals, trail, ghost_m } = this.#scene;
    const length_m = signals.length_m ?? Infinity;
    if (afresh || !this.#frame || Math.abs(length_m - this.#reachDrawnFor_m) > 0.001) {
      this.#frame = new TableFrame(bench, surface);
      this.#reachDrawnFor_m = length_m;
      if (this.#still.clear()) this.#frame.draw(this.#still, length_m);
    }
    const frame = this.#frame;
    const floater_m = pair(signals.x_m, signals.y_m);
    const target_m = pair(signals.target_x_m, signals.target_y_m);
    const tilt_deg = pair(signals.roll_deg, signals.pitch_deg);
    const tether = tetherState(bench, signals);

    drawDock(surface, frame);
    drawTrail(surface, frame, trail);
    drawIdeal(surface, frame, trail);
    drawBodies(surface, frame, signals);
    if (floater_m) drawProbe(surface, frame, floater_m, signals.yaw_deg);
    if (floater_m && tether)
      drawTether(surface, frame, floater_m, tether.slack_m ?? 0.05, Boolean(tether.taut));
    if (floater_m) drawFloater(surface, frame, floater_m, signals.yaw_deg);
    else drawLastSeen(surface, frame, trail);
    if (floater_m && tilt_deg) drawSlope(surface, frame, floater_m, tilt_deg);
    if (ghost_m) drawGhost(surface, frame, ghost_m);
    if (target_m) drawTarget(surface, frame, target_m);
    if (this.#aim_m && this.#scene.aiming)
      drawAim(surface, frame, this.#aim_m, frame.isReachable(this.#aim_m, length_m));
  }
}
