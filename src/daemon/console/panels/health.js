// How each device and the loop itself are doing.

import { byId, element, fill, setText, whenChanged } from "../dom.js";
import { NO_VALUE, fixed, milliseconds, words } from "../format.js";

/** @param {import("../types.js").Device} device */
function condition({ ok, age_s, rate_hz }) {
  if (ok) return `${fixed(rate_hz, 0)} Hz`;
  if (age_s == null) return "no data";
  return age_s < 1 ? "failing" : `${fixed(age_s, 0)} s old`;
}

/** Its name, its lamp and its figure. @param {import("../types.js").Controller} controller */
function controllerRow({ state, delay_s }) {
  const health = { failed: "bad", idle: "unknown" }[state] ?? "good";
  return ["controller", health, state === "running" ? milliseconds(delay_s) : state];
}

/** @returns {import("../types.js").Panel} */
export function healthPanel() {
  const showDevices = whenChanged((/** @type {string[][]} */ devices) => {
    const rows = devices.map(([name, health, text]) =>
      element(
        "li",
        { "data-health": health },
        element("span", { class: "lamp" }, words(name)),
        element("span", { class: "number" }, text),
      ),
    );
    fill(byId("devices"), ...rows);
  });

  return ({ status: { devices, controller, timing, bench, disk_free_bytes }, live }) => {
    const rows = devices.map((device) => [device.name, device.ok ? "good" : "bad", condition(device)]);
    if (controller) rows.push(controllerRow(controller));
    showDevices(live ? rows : rows.map(([name]) => [name, "unknown", NO_VALUE]));
    const figures = {
      "loop-rate": `${bench.rate_hz} Hz`,
      "loop-missed": `${timing.missed} of ${timing.cycles + timing.missed}`,
      "loop-late": milliseconds(timing.lateness_us.p99 / 1e6),
      "loop-latest": milliseconds(timing.lateness_us.max / 1e6),
      "loop-compute": milliseconds(timing.compute_us.p99 / 1e6),
      "disk-free": disk_free_bytes == null ? NO_VALUE : `${fixed(disk_free_bytes / 1e9, 1)} GB`,
    };
    for (const [id, text] of Object.entries(figures)) setText(byId(id), live ? text : NO_VALUE);
    byId("loop-missed").classList.toggle("warn", live && timing.missed > 0);
  };
}
