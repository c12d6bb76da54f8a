// The parts of the daemon's API that the console reads. docs/api.md describes them.

/** @typedef {Record<string, number | null | undefined>} Signals */
/** @typedef {"twin" | "emulator" | "hardware"} Plant */
/** @typedef {"idle" | "armed" | "running" | "stopping" | "faulted"} State */
/** @typedef {{ p50: number, p99: number, p999: number, max: number }} Percentiles */
/** @typedef {{ name: string, ok: boolean, age_s: number | null, rate_hz: number }} Device */
/** @typedef {"tare" | "reset" | "level"} Remedy */
/** @typedef {{ name: string, device: string | null, cause: string, by_hand: string, requests: Remedy[] }} Fault */
/** @typedef {{ about: "request" | "last_run" | "level", text: string }} Caution */
/** @typedef {"momentary" | "timed" | "permanent"} Persistence */
/** @typedef {{ kind: string, device: string | null, text: string, persistence: Persistence, remaining_s: number | null }} Injection */
/** @typedef {{ name: string, state: string, delay_s: number | null, round_trip_s: number | null, ignored: number }} Controller */
/** @typedef {{ x_m: number, y_m: number, residual_m: number, residual_n: number | null, warning: string | null }} Shadow */
/** @typedef {{ outcome: string, message: string | null, warnings: string[] }} Summary */
/** @typedef {{ name: string, summary: Summary | null, files: string[], started_at: string, in_progress: boolean }} Run */
/** @typedef {{ outcome: string, failures: string[], report: string }} Compared */
/** @typedef {"lqr" | "position_pid" | "tension_pid"} LoopName */
/** @typedef {Record<string, number | number[]>} LoopGains */
/** @typedef {{ number: number, at: string, event: string, text: string }} LoggedEvent */
/** @typedef {{ clock_s: number, state: State, mode: string, signals: Signals, shadow: Shadow | null }} Reading */

/**
 * @typedef {object} Bench
 * @property {number} rate_hz
 * @property {number[]} size_m
 * @property {number[]} target_reach_m
 * @property {number} floater_diameter_m
 * @property {number} max_tilt_deg
 * @property {boolean} tether_attached
 * @property {number[]} anchor_m
 * @property {number} taut_n
 * @property {boolean} has_thrusters
 * @property {number[][] | null} dock_m
 * @property {{ length_m: number, tip_radius_m: number } | null} probe
 * @property {{ name: string, diameter_m: number }[]} bodies
 * @property {string[][]} links
 */

/** @typedef {{ kind: string, meaning: string, persistence: Persistence, targets: { device: string | null, amount_unit: string | null }[] }} FailureKind */
/**
 * @typedef {object} Capabilities
 * @property {number} max_body_bytes
 * @property {number} max_note_characters
 * @property {FailureKind[]} failures
 * @property {{ name: string, unit: string, meaning: string }[]} signals
 */

/**
 * @typedef {object} Standing
 * @property {string} version
 * @property {string} started_at
 * @property {Plant} plant
 * @property {string} plant_opened_at
 * @property {Plant[]} plants
 * @property {string | null} bench_file
 * @property {string | null} blocker
 * @property {Fault[]} faults
 * @property {boolean | null} level
 * @property {Caution[]} cautions
 * @property {Injection[]} injections
 * @property {string[]} pending
 * @property {object | null} step
 * @property {string[]} stale_signals
 * @property {number} events_logged
 * @property {Controller | null} controller
 * @property {{ client: string } | null} control
 * @property {Device[]} devices
 * @property {{ cycles: number, missed: number, lateness_us: Percentiles, compute_us: Percentiles }} timing
 * @property {Record<LoopName, LoopGains | null> & { chosen: LoopName[] }} gains
 * @property {number} tare_n
 * @property {boolean} tared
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
 * @property {Capabilities | null} capabilities
 */
/** @typedef {(view: View) => void} Panel */

export {};
