// What moves on the table: trail, ideal path, tether, floater, ghost, target and the pointer's aim.

import { fixed } from "../format.js";
import { GAP_S } from "../history.js";
import { circle, lines, toward } from "./surface.js";

/** @typedef {import("../history.js").Sample} Sample */
/** @typedef {import("./surface.js").Point} Point */
/** @typedef {import("./surface.js").Surface} Surface */
/** @typedef {import("./table-frame.js").TableFrame} TableFrame */

const TRAIL_SHADES = 8;
/** No floater goes this far between two samples, but a twin that starts afresh does. */
const JUMP_M = 0.04;

/** The line through `PREFIXx_m` and `PREFIXy_m`. @param {TableFrame} frame @param {Sample[]} samples */
function pathOf(frame, samples, prefix = "") {
  const path = new Path2D();
  let last = { at_s: -Infinity, x_m: 0, y_m: 0 };
  for (const { at_s, signals } of samples) {
    const [x_m, y_m] = [signals[`${prefix}x_m`], signals[`${prefix}y_m`]];
    if (x_m == null || y_m == null) continue;
    const moved_m = Math.hypot(x_m - last.x_m, y_m - last.y_m);
    const broken = at_s - last.at_s > GAP_S || moved_m > JUMP_M;
    last.at_s = at_s;
    // A resting floater's jitter is most of the samples, and costly to stroke.
    if (!broken && moved_m * frame.pixelsPerMetre < 1) continue;
    path[broken ? "moveTo" : "lineTo"](...frame.pixel([x_m, y_m]));
    last = { at_s, x_m, y_m };
  }
  return path;
}

/** Fades with age. @param {Surface} surface @param {TableFrame} frame @param {Sample[]} samples */
export function drawTrail(surface, frame, samples) {
  const stretch = Math.ceil(samples.length / TRAIL_SHADES);
  for (let shade = 0; shade < TRAIL_SHADES; shade += 1) {
    const path = pathOf(frame, samples.slice(shade * stretch, (shade + 1) * stretch + 1));
    surface.stroke(path, "second", { width: 1.5, alpha: (0.9 * (shade + 1)) / TRAIL_SHADES });
  }
}

/** The path that the floater would have taken in orbit, while it is left to one. @param {Surface} surface @param {TableFrame} frame @param {Sample[]} samples */
export function drawIdeal(surface, frame, samples) {
  const { ideal_x_m, ideal_y_m } = samples.at(-1)?.signals ?? {};
  if (ideal_x_m == null || ideal_y_m == null) return;
  surface.stroke(pathOf(frame, samples, "ideal_"), "good", { width: 1.5, dash: [6, 4] });
  surface.stroke(circle(frame.pixel([ideal_x_m, ideal_y_m]), 5), "good", { width: 1.5 });
}

/**
 * Straight and solid when taut. Slack is a wave that grows with the spare length: a symbol, not the thread's shape.
 * @param {Surface} surface @param {TableFrame} frame @param {Point} floater_m @param {number} slack_m @param {boolean} taut
 */
export function drawTether(surface, frame, floater_m, slack_m, taut) {
  const { anchor_m } = frame.bench;
  const [from, anchor] = [frame.pixel(floater_m), frame.pixel(anchor_m)];
  const angle_rad = Math.atan2(from[1] - anchor[1], anchor[0] - from[0]);
  const inView = [surface.width, surface.height].map((size, axis) => {
    const edge = Math.min(Math.max(anchor[axis], 10), size - 10);
    return edge === anchor[axis] ? 1 : (edge - from[axis]) / (anchor[axis] - from[axis]);
  });
  const share = Math.max(0, Math.min(...inView));
  const length = share * Math.hypot(anchor[0] - from[0], anchor[1] - from[1]);
  const swing = taut ? 0 : Math.min(12, 30 * Math.sqrt(Math.max(slack_m, 0)));
  const points = Array.from({ length: 61 }, (_, step) => {
    const along = (length * step) / 60;
    const aside = swing * Math.sin(along / 26) * Math.sin((Math.PI * step) / 60);
    return toward(toward(from, angle_rad, along), angle_rad + Math.PI / 2, aside);
  });
  const ink = taut ? "ink" : "soft";
  surface.stroke(lines(points), ink, { width: taut ? 2 : 1 });
  const end = points[60];
  surface.label("anchor", [Math.max(end[0] - 4, 6), end[1] - 15], "left");
  if (share === 1) surface.fill(circle(end, 4), ink);
  else
    surface.stroke(lines([toward(end, angle_rad + 2.6, 8), end, toward(end, angle_rad - 2.6, 8)]), ink, {
      width: 1.5,
    });
}

/** @param {TableFrame} frame */
function floaterRadius(frame) {
  return Math.max(6, (frame.bench.floater_diameter_m / 2) * frame.pixelsPerMetre);
}

/** @param {Surface} surface @param {TableFrame} frame @param {Point} floater_m @param {number | null | undefined} yaw_deg */
export function drawFloater(surface, frame, floater_m, yaw_deg) {
  const [centre, radius] = [frame.pixel(floater_m), floaterRadius(frame)];
  surface.fill(circle(centre, radius), "panel", 0.8);
  surface.fill(circle(centre, radius), "ink", 0.1);
  surface.stroke(circle(centre, radius), "ink", { width: 2 });
  surface.stroke(circle(centre, 0.72 * radius), "ink", { alpha: 0.25 });
  surface.fill(circle(centre, 2.5), "ink");
  if (yaw_deg == null) return;
  const yaw_rad = (yaw_deg * Math.PI) / 180;
  const wedge = [
    [0.2, 0.72],
    [0, 1],
    [-0.2, 0.72],
  ].map(([aside, share]) => toward(centre, yaw_rad + aside, share * radius));
  surface.fill(lines(wedge), "ink");
}

/** In place of a floater that the camera does not see. @param {Surface} surface @param {TableFrame} frame @param {Sample[]} trail */
export function drawLastSeen(surface, frame, trail) {
  const { x_m, y_m } = trail.findLast(({ signals }) => signals.x_m != null)?.signals ?? {};
  if (x_m == null || y_m == null) return;
  const [[x, y], radius] = [frame.pixel([x_m, y_m]), floaterRadius(frame)];
  surface.stroke(circle([x, y], radius), "bad", { width: 1.5, dash: [5, 4] });
  surface.label("last seen", [x, y + (y_m > 0 ? 1 : -1) * (radius + 12)], "center", "bad");
}

/** An arrow from the floater's rim, down the slope. @param {Surface} surface @param {TableFrame} frame @param {Point} floater_m @param {Point} tilt_deg Roll and pitch. */
export function drawSlope(surface, frame, floater_m, [roll_deg, pitch_deg]) {
  const share = Math.min(1, Math.hypot(roll_deg, pitch_deg) / frame.bench.max_tilt_deg);
  if (share < 0.04) return;
  const angle_rad = Math.atan2(-roll_deg, pitch_deg);
  const tail = toward(frame.pixel(floater_m), angle_rad, floaterRadius(frame) + 5);
  const tip = toward(tail, angle_rad, 8 + 70 * share);
  const head = [toward(tip, angle_rad + 2.6, 7), tip, toward(tip, angle_rad - 2.6, 7)];
  surface.stroke(lines([tail, tip], head), "ink", { width: 1.5 });
}

/** Where the shadow twin has the floater. @param {Surface} surface @param {TableFrame} frame @param {Point} ghost_m */
export function drawGhost(surface, frame, ghost_m) {
  surface.stroke(circle(frame.pixel(ghost_m), floaterRadius(frame)), "soft", { width: 1.5, dash: [3, 4] });
  surface.fill(circle(frame.pixel(ghost_m), 2), "soft");
}

/** @param {Surface} surface @param {TableFrame} frame @param {Point} target_m */
export function drawTarget(surface, frame, target_m) {
  const centre = frame.pixel(target_m);
  const arms = [0, 1, 2, 3].map((arm) =>
    [7, 16].map((distance) => toward(centre, (arm * Math.PI) / 2, distance)),
  );
  surface.stroke(lines(...arms), "second", { width: 1.5 });
  surface.stroke(circle(centre, 7), "second", { width: 1.5 });
}

/** @param {Surface} surface @param {TableFrame} frame @param {Point} aim_m @param {boolean} reachable */
export function drawAim(surface, frame, aim_m, reachable) {
  const [[x, y], radius] = [frame.pixel(aim_m), floaterRadius(frame)];
  const pen = reachable ? "second" : "bad";
  surface.stroke(circle([x, y], radius), pen, { dash: [2, 3] });
  surface.fill(circle([x, y], 2), pen);
  const text = reachable ? `${fixed(aim_m[0], 3)}, ${fixed(aim_m[1], 3)} m` : "out of reach";
  surface.label(text, [x, y + (aim_m[1] > 0 ? 1 : -1) * (radius + 12)], "center", pen);
}
