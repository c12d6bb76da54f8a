// The dock, the floater's probe, further bodies and the links between them.

import { circle, lines, toward } from "./surface.js";

/** @typedef {import("./surface.js").Point} Point */
/** @typedef {import("./surface.js").Surface} Surface */
/** @typedef {import("./table-frame.js").TableFrame} TableFrame */

/** @param {Surface} surface @param {TableFrame} frame */
export function drawDock(surface, frame) {
  const corners = frame.bench.dock_m?.map((point_m) => frame.pixel(point_m));
  if (!corners) return;
  surface.stroke(lines(corners), "soft", { width: 3 });
  surface.label("dock", [corners[1][0], Math.min(...corners.map(([, y]) => y)) - 12]);
}

/** @param {Surface} surface @param {TableFrame} frame @param {Point} floater_m @param {number | null | undefined} yaw_deg */
export function drawProbe(surface, frame, floater_m, yaw_deg) {
  const { bench, pixelsPerMetre } = frame;
  if (!bench.probe || yaw_deg == null) return;
  const [root, tip] = [bench.floater_diameter_m / 2, bench.probe.length_m].map((distance_m) =>
    toward(frame.pixel(floater_m), (yaw_deg * Math.PI) / 180, distance_m * pixelsPerMetre),
  );
  surface.stroke(lines([root, tip]), "ink", { width: 2 });
  surface.fill(circle(tip, Math.max(2, bench.probe.tip_radius_m * pixelsPerMetre)), "ink");
}

/** Where the camera sees them. One that it does not see is left out. @param {Surface} surface @param {TableFrame} frame @param {import("../types.js").Signals} signals */
export function drawBodies(surface, frame, signals) {
  /** @param {string} name */
  function centreOf(name) {
    const [x_m, y_m] = ["x_m", "y_m"].map((axis) => signals[name === "floater" ? axis : `${name}_${axis}`]);
    return x_m == null || y_m == null ? null : frame.pixel([x_m, y_m]);
  }
  for (const between of frame.bench.links) {
    const [from, to] = between.map(centreOf);
    if (from && to) surface.stroke(lines([from, to]), "soft");
  }
  for (const { name, diameter_m } of frame.bench.bodies) {
    const [centre, radius] = [centreOf(name), Math.max(4, (diameter_m / 2) * frame.pixelsPerMetre)];
    if (!centre) continue;
    surface.fill(circle(centre, radius), "soft", 0.25);
    surface.stroke(circle(centre, radius), "soft", { width: 1.5 });
    surface.label(name, [centre[0], centre[1] + radius + 10]);
  }
}
