// What the daemon last said, and how it got there.

import { get } from "./api.js";
import { History } from "./history.js";

/** @typedef {import("./types.js").Status} Status */
/** @typedef {import("./types.js").Signals} Signals */

export class Store {
  /** @type {Status | null} */
  status = null;
  /** @type {import("./types.js").Capabilities | null} */
  capabilities = null;
  history = new History();
  /** The daemon and the signals that `capabilities` were asked for. */
  #askedFor = "";

  /** @param {Status} status */
  takeStatus(status) {
    const before = this.status;
    if (before?.plant_opened_at !== status.plant_opened_at) this.history.clear();
    // An unchanged bench keeps its identity, which tells the table view not to draw it again.
    const sameBench = before && JSON.stringify(before.bench) === JSON.stringify(status.bench);
    this.status = { ...status, bench: sameBench ? before.bench : status.bench };
    void this.#updateCapabilities(status);
  }

  /** @param {Status} status */
  async #updateCapabilities({ started_at, signals }) {
    const key = [started_at, ...Object.keys(signals)].join();
    if (key === this.#askedFor) return;
    this.#askedFor = key;
    const answer = /** @type {Store["capabilities"]} */ (await get("/capabilities").catch(() => null));
    if (!answer) this.#askedFor = "";
    else if (key === this.#askedFor) this.capabilities = answer;
  }

  /** The state is left to the status, so that it never disagrees with the faults beside it. @param {import("./types.js").Reading} reading */
  takeSample({ clock_s, signals, shadow }) {
    if (!this.status) return;
    Object.assign(this.status, { clock_s, signals, shadow });
    this.history.add(clock_s, this.signals);
  }

  /** Without the old values that the daemon repeats for a failed device. @returns {Signals} */
  get signals() {
    const signals = { ...this.status?.signals };
    for (const name of this.status?.stale_signals ?? []) signals[name] = null;
    return signals;
  }
}
