// How each device and the loop itself are doing.

import { byId, element, fill, setText, whenChanged } from "../dom.js";
import { NO_VALUE, fixed, words } from "../format.js";

/** @param {import("../types.js").Device} device */
function condition({ ok, age_s, rate_hz }) {
  if (ok) return `${fixed(rate_hz, 0)} Hz`;
  if (age_s == null) return "no data";
  return age_s < 1 ? "failing" : `${fixed(age_s, 0)} s old`;
}

/** @param {number} time_us */
function milliseconds(time_us) {
  return `${fixed(time_us / 1000, time_us < 10_000 ? 2 : 0)} ms`;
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

  return ({ status: { devices, timing, bench, disk_free_bytes }, live }) => {
    showDevices(
      devices.map((device) =>
        live
          ? [device.name, device.ok ? "good" : "bad", condition(device)]
          : [device.name, "unknown", NO_VALUE],
      ),
    );
    const figures = {
      "loop-rate": `${bench.rate_hz} Hz`,
      "loop-missed": `${timing.missed} of ${timing.cycles + timing.missed}`,
      "loop-late": milliseconds(timing.lateness_us.p99),
      "loop-latest": milliseconds(timing.lateness_us.max),
      "loop-compute": milliseconds(timing.compute_us.p99),
      "disk-free": disk_free_bytes == null ? NO_VALUE : `${fixed(disk_free_bytes / 1e9, 1)} GB`,
    };
    for (const [id, text] of Object.entries(figures)) setText(byId(id), live ? text : NO_VALUE);
    byId("loop-missed").classList.toggle("warn", live && timing.missed > 0);
  };
}
