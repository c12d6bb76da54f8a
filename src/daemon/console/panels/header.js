// The plant's banner, the state, who has control, and arming.

import { post } from "../api.js";
import { byId, setData, setText } from "../dom.js";
import { duration, words } from "../format.js";
import { askTwice } from "../forms.js";
import { isAtRest, otherController } from "../permits.js";
import { notice } from "./notice.js";

/** @typedef {import("../types.js").Status} Status */

const PLANTS = {
  twin: "Simulated. No real table moves.",
  emulator: "Simulated, through the real drivers. No real table moves.",
  hardware: "Commands move the real table.",
};

/** By the route of the request. @type {Record<string, string | undefined>} */
const UNDER_WAY = {
  arm: "Arming",
  tare: "Taring",
  reset: "Resetting",
  level: "Levelling",
  scenario: "Starting",
  plant: "Switching",
};

/** @param {Status} status */
function underWay(status) {
  return isAtRest(status) ? UNDER_WAY[status.pending[0]] : undefined;
}

/** @param {Status} status */
function activity(status) {
  const { state, mode, scenario, faults, blocker, level, devices, signals } = status;
  const silent = devices.find(({ ok }) => !ok);
  if (underWay(status)) return silent ? `Waiting for the ${words(silent.name).toLowerCase()}` : "One moment";
  if (state === "faulted") return faults.length === 1 ? words(faults[0].name) : `${faults.length} faults`;
  if (state === "stopping") return "Braking, then levelling";
  if (scenario)
    return `${scenario.name} · ${duration(scenario.t_s ?? 0)} of ${duration(scenario.duration_s)}`;
  if (state === "idle" && level === false) return "Not level";
  if (state === "idle") return blocker ? "Not ready to arm" : "Ready to arm";
  return `${words(mode)} mode · ${duration(signals.t_s)}`;
}

/** @returns {import("../types.js").Panel} */
export function headerPanel() {
  askTwice(byId("take"), () => "Press again to take it");
  /** @type {[id: string, path: string, body?: object][]} */
  const requests = [
    ["arm", "/arm"],
    ["reset", "/reset"],
    ["take", "/control", { force: true }],
    ["release", "/control/release"],
  ];
  for (const [id, path, body] of requests) {
    // Release takes the place of Take control, and must not get the end of a double click.
    byId(id).addEventListener(
      "click",
      ({ detail }) => (id !== "release" || detail < 2) && notice.of(() => post(path, body)),
    );
  }

  return ({ status, live }) => {
    const other = otherController(status);
    setData(document.body, "plant", status.plant);
    setData(document.body, "state", live ? status.state : "unknown");
    setData(document.body, "role", other ? "watching" : status.control ? "controlling" : "free");
    setData(
      document.body,
      "unsettled",
      String(live && Boolean(underWay(status) ?? (status.state === "idle" && status.level === false))),
    );
    setText(byId("plant"), status.plant);
    setText(byId("plant-meaning"), PLANTS[status.plant]);
    setText(byId("state"), live ? (underWay(status) ?? words(status.state)) : "Unknown");
    setText(byId("activity"), live ? activity(status) : `Was ${status.state}`);
    setText(byId("role"), other ? "Watching" : status.control ? "You have control" : "Control is free");
    setText(
      byId("role-detail"),
      other ? `${other} has control` : status.control ? "Others can watch and stop" : "Any command takes it",
    );
    byId("take").hidden = !other;
    byId("release").hidden = !status.control || other !== null;
    byId("recording").hidden = !live || !status.recording;
    byId("reset").classList.toggle("primary", status.state === "faulted");
  };
}
