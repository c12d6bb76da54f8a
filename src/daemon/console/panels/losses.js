// What an operator had set, and a new plant or a new daemon no longer has.

import { fixed, significant } from "../format.js";
import { LOOP_TITLES } from "./gains.js";

/** @typedef {import("../types.js").Status} Status */
/** @typedef {import("../types.js").LoopName} LoopName */
/** What has been set in a status, in words; null for the default. @typedef {(status: Status) => string | null} Setting */

/** @param {LoopName} name @returns {Setting} */
const gainsOf =
  (name) =>
  ({ gains }) => {
    if (!gains.chosen.includes(name)) return null;
    const values = Object.entries(gains[name] ?? {}).map(
      ([key, value]) => `${key} ${[value].flat().map(significant).join(" ")}`,
    );
    return values.join(", ");
  };

/** @type {[title: string, setting: Setting][]} */
const SETTINGS = [
  ["the tare", ({ tared, tare_n }) => (tared ? `${fixed(tare_n, 4)} N` : null)],
  ...Object.entries(LOOP_TITLES).map(
    ([name, title]) =>
      /** @type {[string, Setting]} */ ([`the ${title} gains`, gainsOf(/** @type {LoopName} */ (name))]),
  ),
];

/** A loss is shown until that setting is made again, or the card is dismissed. @returns {(status: Status) => import("./cards.js").Card[]} */
export function lossWatch() {
  /** @type {Status | null} */
  let before = null;
  /** @type {{ text: string, setting: Setting, left: string | null }[]} */
  let losses = [];
  let title = "";
  const dismiss = { label: "Understood", needs: "live", run: () => (losses = []) };

  return (status) => {
    // A scenario has gains of its own, and a swap is not whole until it is done.
    if (!status.scenario && !status.pending.some((route) => route === "plant" || route === "scenario")) {
      const old = before;
      if (old && old.plant_opened_at !== status.plant_opened_at) {
        title = old.started_at === status.started_at ? "The plant started afresh" : "The daemon restarted";
        for (const [name, setting] of SETTINGS) {
          const [was, left] = [setting(old), setting(status)];
          if (was !== left) losses.push({ text: `${name} (${was ?? "designed"})`, setting, left });
        }
      }
      losses = losses.filter(({ setting, left }) => setting(status) === left);
      before = status;
    }
    const text = `Lost: ${losses.map(({ text }) => text).join("; ")}.`;
    return losses.length ? [{ title, text, actions: [dismiss] }] : [];
  };
}
