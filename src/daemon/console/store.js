// What the daemon last said, and how it got there.

import { History } from "./history.js";

/** @typedef {import("./types.js").Status} Status */
/** @typedef {import("./types.js").Signals} Signals */

/** The daemon repeats a device's last values after it fails, and they must not pass for measurements. @type {Record<string, string[] | undefined>} */
const MEASURED_BY = {
  camera: ["x_m", "y_m", "yaw_deg", "speed_m_s", "position_error_m"],
  load_cell: ["tension_n", "tension_filtered_n"],
  roll: ["roll_deg"],
  pitch: ["pitch_deg"],
};

export class Store {
  /** @type {Status | null} */
  status = null;
  history = new History();

  /** @param {Status} status */
  takeStatus(status) {
    const before = this.status;
    if (before?.plant !== status.plant) this.history.clear();
    // An unchanged bench keeps its identity, which tells the table view not to draw it again.
    const sameBench = before && JSON.stringify(before.bench) === JSON.stringify(status.bench);
    this.status = { ...status, bench: sameBench ? before.bench : status.bench };
  }

  /** @param {import("./types.js").Reading} reading */
  takeSample({ clock_s, state, mode, signals, shadow }) {
    if (!this.status) return;
    Object.assign(this.status, { clock_s, state, mode, signals, shadow });
    this.history.add(clock_s, this.signals);
  }

  /** @returns {Signals} */
  get signals() {
    const signals = { ...this.status?.signals };
    for (const { name, ok } of this.status?.devices ?? []) {
      if (!ok) MEASURED_BY[name]?.forEach((signal) => (signals[signal] = null));
    }
    return signals;
  }
}
