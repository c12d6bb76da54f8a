// Why a request was refused. A success is never put in words, because the status shows its effect.

import { Refusal, get } from "./api.js";
import { element, fill, prose } from "./dom.js";
import { timeOfDay } from "./format.js";
import { isAtRest } from "./permits.js";

/** @typedef {import("./types.js").Status} Status */
/** @typedef {(status: Status) => boolean} Condition */

/** @type {Status | null} */
let latest = null;
/** Each reply on the screen, with the condition under which it stays. @type {Map<Reply, Condition>} */
const standing = new Map();
/** Those that any later success outdates. @type {Set<Reply>} */
const refusals = new Set();

/** All that a refusal can depend on, without the figures that never stand still. @param {Status} status */
function situation(status) {
  const { plant_opened_at, state, step, recording, control, tare_n, gains, faults, devices } = status;
  return JSON.stringify([
    [plant_opened_at, state, step, recording, control?.client, tare_n],
    [Boolean(status.blocker), isAtRest(status) && status.level],
    gains.chosen.map((name) => gains[name]),
    faults.map(({ name }) => name),
    devices.map(({ ok }) => ok),
    status.injections.map(({ text }) => text),
  ]);
}

/** Holds until a later status shows another situation. @returns {Condition} */
export function unchangedSince(then = latest) {
  if (!then) return () => false;
  const [{ started_at, clock_s }, before] = [then, situation(then)];
  return (now) => (now.started_at === started_at && now.clock_s <= clock_s) || situation(now) === before;
}

/** Takes each reply that is no longer true off the screen. @param {Status} status */
export function expireReplies(status) {
  latest = status;
  for (const [reply, holds] of standing) if (!holds(status)) reply.clear();
}

export class Reply {
  /** @param {HTMLElement} [node] */
  constructor(node = element("p", { class: "reply", role: "status" })) {
    this.node = node;
  }

  clear() {
    standing.delete(this);
    refusals.delete(this);
    fill(this.node);
  }

  /** @param {string} heading @param {string} message @param {Condition} holds */
  show(heading, message, holds) {
    this.clear();
    standing.set(this, holds);
    const time = element("time", { class: "soft" }, timeOfDay(new Date()));
    fill(this.node, time, element("strong", {}, `${heading}: `), ...prose(message));
    this.node.scrollIntoView({ block: "nearest" });
  }

  /** @param {() => Promise<unknown>} request */
  async of(request) {
    this.clear();
    try {
      await request();
      refusals.forEach((reply) => reply.clear());
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      void this.#refuse(error);
    }
  }

  /** @param {Refusal} refusal */
  async #refuse({ code, message }) {
    const asBefore = unchangedSince();
    /** @type {Condition} */
    let holds = () => true;
    this.show(code === "unreachable" ? "Not confirmed" : "Refused", message, (status) => holds(status));
    refusals.add(this);
    // The telemetry lags behind, and has yet to show what the request itself stirred up.
    holds = await get("/status").then(
      (status) => unchangedSince(/** @type {Status} */ (status)),
      () => asBefore,
    );
  }
}
