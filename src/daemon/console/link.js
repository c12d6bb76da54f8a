// The telemetry socket: it reconnects by itself, and knows how old its data is.

import { CLIENT, Refusal, address, get } from "./api.js";

/** @typedef {import("./types.js").Status} Status */
/**
 * @typedef {object} Listener
 * @property {(status: Status) => void} status
 * @property {(reading: import("./types.js").Reading) => void} sample
 */

const RATE_HZ = 30;
const STALE_S = 1;
/** A socket that is silent for this long is given up, since a pulled cable never closes it. */
const SILENT_MS = 4000;
const RETRY_MS = 1000;
/** The most that the daemon's clock and the browser's are taken to drift apart. */
const DRIFT = 1e-3;

const now_s = () => performance.now() / 1000;

export class Link {
  /** Why the daemon cannot be reached or will not have us. @type {Refusal | null} */
  refusal = null;
  connected = false;
  #listener;
  #clock_s = 0;
  /** Our clock minus the daemon's, on the quickest recent message. */
  #offset_s = Infinity;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  /** By the cycle's own clock, so that a hung loop and a backlog both count. */
  get age_s() {
    return now_s() - this.#offset_s - this.#clock_s;
  }

  get live() {
    return this.connected && this.age_s < STALE_S;
  }

  async run() {
    for (;;) {
      try {
        // A refused WebSocket does not say why, so ask over HTTP first.
        await get("/status", SILENT_MS);
        this.refusal = null;
        await this.#listen();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.refusal = error;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  /** Until the socket closes or falls silent. @returns {Promise<void>} */
  #listen() {
    const query = { client: CLIENT, rate_hz: String(RATE_HZ) };
    const socket = new WebSocket(address("/telemetry", query).replace(/^http/, "ws"));
    return new Promise((resolve) => {
      const end = () => {
        clearTimeout(silence);
        socket.onmessage = socket.onclose = null;
        socket.close();
        this.connected = false;
        resolve();
      };
      let silence = setTimeout(end, SILENT_MS);
      socket.onclose = end;
      socket.onmessage = ({ data }) => {
        clearTimeout(silence);
        silence = setTimeout(end, SILENT_MS);
        const message = JSON.parse(data);
        if (message.type === "sample") this.#listener.sample(this.#timed(message));
        if (message.type === "status") this.#listener.status(this.#timed(message.status));
      };
    });
  }

  /** @template {{ clock_s: number }} Message @param {Message} message */
  #timed(message) {
    // A new socket may lead to a new daemon, with a new clock.
    if (!this.connected) [this.connected, this.#clock_s, this.#offset_s] = [true, message.clock_s, Infinity];
    const passed_s = Math.max(0, message.clock_s - this.#clock_s);
    this.#clock_s += passed_s;
    this.#offset_s = Math.min(this.#offset_s + DRIFT * passed_s, now_s() - this.#clock_s);
    return message;
  }
}
