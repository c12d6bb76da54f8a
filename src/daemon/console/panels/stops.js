// The stop buttons and key. They are never disabled, whatever the page believes about the daemon.

import { post } from "../api.js";
import { byId } from "../dom.js";
import { isArmed, isAtRest, isHalted } from "../permits.js";
import { unchangedSince } from "../reply.js";
import { alarm } from "./notice.js";

/** A stop is answered within a cycle, so a longer silence is an alarm, though the request goes on. */
const TIMEOUT_MS = 1500;

/** @param {string} path @param {import("../reply.js").Condition} isOwed Whether a status still lacks the stop's effect. */
async function stop(path, isOwed) {
  let isSeenDone = false;
  /** @param {string} reason */
  function raise(reason) {
    if (isSeenDone) return;
    const message = `${reason}. If the table is moving, use the bench's wired emergency stop.`;
    alarm.show("Stop not confirmed", message, (status) => !(isSeenDone = !isOwed(status)));
  }
  const waiting = setTimeout(raise, TIMEOUT_MS, "the daemon has not answered yet");
  await post(path).then(
    () => alarm.clear(),
    (error) => raise(error.message),
  );
  clearTimeout(waiting);
}

function safeStop() {
  return stop("/stop", isArmed);
}

function emergencyStop() {
  const isUnchanged = unchangedSince();
  return stop("/emergency-stop", (status) => !isHalted(status) && (!isAtRest(status) || isUnchanged(status)));
}

export function bindStops() {
  byId("stop").addEventListener("click", safeStop);
  byId("emergency-stop").addEventListener("click", emergencyStop);
  // Capturing, so that no field or widget can keep the key to itself.
  addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && safeStop(), {
    capture: true,
  });
}
