// Which controls make sense now. The daemon has the last word; this only greys out what it would refuse.

import { CLIENT } from "./api.js";

/** @typedef {import("./types.js").Status} Status */
/** @typedef {import("./types.js").View} View */

/** The client that has control, unless it is this page. @param {Status} status */
export function otherController({ control }) {
  return control && control.client !== CLIENT ? control.client : null;
}

/** @param {Status} status */
export function isArmed({ state }) {
  return state === "armed" || state === "running";
}

/** @param {Status} status */
export function isAtRest({ state }) {
  return state === "idle" || state === "faulted";
}

/** @param {Status} status */
export function isHalted({ faults }) {
  return faults.some(({ name }) => name === "emergency_stop");
}

/** Whether the external controller is in command. @param {Status} status */
export function isExternal(status) {
  return isArmed(status) && status.mode === "external";
}

/** Each need gives the reason why it is not met, if it is not. @type {Record<string, (status: Status) => string | null | false>} */
const NEEDS = {
  live: () => false,
  control: (status) => otherController(status) && `You watch, and ${otherController(status)} has control.`,
  manual: ({ scenario }) => scenario && "A scenario is running.",
  scenario: ({ scenario }) => !scenario && "No scenario is running.",
  unfaulted: ({ state }) => state === "faulted" && "Reset the fault first.",
  armed: (status) =>
    !isArmed(status) &&
    (status.state === "stopping" ? "The table is stopping." : "Arm the table to move it."),
  still: (status) => !isAtRest(status) && "Stop the table first.",
  free: ({ pending }) => pending.length > 0 && "A request is still under way.",
  unhalted: (status) => isHalted(status) && "Reset the emergency stop first.",
  external: (status) => !isExternal(status) && "Your controller is not in command.",
  recording: ({ recording }) => !recording && "Notes go into a recording, which starts with arming.",
  simulated: ({ plant }) => plant === "hardware" && "Only the twin and the emulator can do this.",
};

export const TO_MOVE = "control manual unfaulted armed";

/** @param {string} needs Names from `NEEDS`, with spaces between. @param {Pick<View, "status" | "live">} view */
export function obstacle(needs, { status, live }) {
  if (!live) return "There is no live data.";
  return (
    needs
      .split(" ")
      .map((need) => NEEDS[need](status))
      .find(Boolean) || null
  );
}

/** Governs every button with `data-needs`, and fills every `data-explains` with the reason. @type {import("./types.js").Panel} */
export function applyPermits(view) {
  for (const button of document.querySelectorAll("button")) {
    if (!button.dataset.needs) continue;
    const reason = obstacle(button.dataset.needs, view) ?? button.dataset.held ?? "";
    button.disabled = reason !== "";
    if (button.title !== reason) button.title = reason;
  }
  for (const hint of document.querySelectorAll("p")) {
    if (!hint.dataset.explains) continue;
    const reason = obstacle(hint.dataset.explains, view) ?? "";
    if (hint.textContent !== reason) hint.textContent = reason;
  }
}
