// The parts of the daemon's API that the console reads. docs/api.md describes them.

/** @typedef {Record<string, number | null | undefined>} Signals */
/** @typedef {"twin" | "emulator" | "hardware"} Plant */
/** @typedef {"idle" | "armed" | "running" | "stopping" | "faulted"} State */
/** @typedef {{ p50: number, p99: number, p999: number, max: number }} Percentiles */
/** @typedef {{ name: string, ok: boolean, age_s: number | null, rate_hz: number }} Device */
/** @typedef {{ name: string, device: string | null, advice: string, clearing: string }} Fault */
/** @typedef {{ x_m: number, y_m: number, residual_m: number, residual_n: number | null, warning: string | null }} Shadow */
/** @typedef {{ name: string, summary: { outcome: string, scenario?: string, plant?: string } | null, files: string[] }} Run */
/** @typedef {"lqr" | "position_pid" | "tension_pid"} LoopName */
/** @typedef {Record<string, number | number[]>} LoopGains */
/** @typedef {{ clock_s: number, event: string, text: string }} DaemonEvent */
/** @typedef {{ clock_s: number, state: State, mode: string, signals: Signals, shadow: Shadow | null }} Reading */

/**
 * @typedef {object} Bench
 * @property {number} rate_hz
 * @property {number[]} size_m
 * @property {number[]} reach_m
 * @property {number} floater_diameter_m
 * @property {number} max_tilt_deg
 * @property {boolean} tether_attached
 * @property {number[]} anchor_m
 */

/**
 * @typedef {object} Standing
 * @property {string} version
 * @property {Plant} plant
 * @property {Plant[]} plants
 * @property {string | null} bench_file
 * @property {string | null} blocker
 * @property {Fault[]} faults
 * @property {string[]} warnings
 * @property {{ client: string } | null} control
 * @property {Device[]} devices
 * @property {{ cycles: number, missed: number, lateness_us: Percentiles, compute_us: Percentiles }} timing
 * @property {Record<LoopName, LoopGains | null> & { chosen: LoopName[] }} gains
 * @property {number} tare_n
 * @property {string | null} recording
 * @property {{ name: string, t_s: number | null, duration_s: number } | null} scenario
 * @property {Run | null} last_run
 * @property {{ name: string, description: string }[]} scenarios
 * @property {number | null} disk_free_bytes
 * @property {Bench} bench
 */
/** @typedef {Standing & Reading} Status */

/**
 * @typedef {object} LoopReport
 * @property {string} key
 * @property {LoopGains} gains
 * @property {boolean} stable
 * @property {{ growth_per_s: number }[]} poles
 * @property {Record<"gain_up_db" | "gain_down_db" | "phase_deg" | "delay_s", number | null> | null} margins
 */
/** @typedef {{ accepted: boolean, refusal: string | null, loops: LoopReport[] }} Preview */

/**
 * What every panel is drawn from.
 * @typedef {object} View
 * @property {Status} status
 * @property {boolean} live False when the data is stale.
 * @property {Signals} signals Without the values that are no longer true.
 */
/** @typedef {(view: View) => void} Panel */

export {};
