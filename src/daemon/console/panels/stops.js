// The stop buttons and key. They are never disabled, whatever the page believes about the daemon.

import { post } from "../api.js";
import { byId } from "../dom.js";
import { notice } from "./notice.js";

/** A stop is answered within a cycle, so a longer silence is an alarm, though the request goes on. */
const PATIENCE_MS = 1500;

/** @param {string} path */
async function stop(path) {
  const alarm = (/** @type {string} */ reason) =>
    notice.refuse(
      "Stop not confirmed",
      `${reason}. If the table is moving, use the bench's wired emergency stop.`,
    );
  const waiting = setTimeout(alarm, PATIENCE_MS, "the daemon has not answered yet");
  await post(path).then(
    () => notice.say(""),
    (error) => alarm(error.message),
  );
  clearTimeout(waiting);
}

export function bindStops() {
  byId("stop").addEventListener("click", () => stop("/stop"));
  byId("emergency-stop").addEventListener("click", () => stop("/emergency-stop"));
  // Capturing, so that no field or widget can keep the key to itself.
  addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && stop("/stop"), {
    capture: true,
  });
}
