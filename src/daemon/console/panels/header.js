// The plant's banner, the state, who has control, and arming.

import { post } from "../api.js";
import { byId, setData, setText } from "../dom.js";
import { duration, words } from "../format.js";
import { askTwice } from "../forms.js";
import { otherController } from "../permits.js";
import { notice } from "./notice.js";

/** @typedef {import("../types.js").Status} Status */

const PLANTS = {
  twin: "Simulated. No real table moves.",
  emulator: "Simulated, through the real drivers. No real table moves.",
  hardware: "Commands move the real table.",
};

/** @param {Status} status */
function activity({ state, mode, scenario, faults, blocker, signals }) {
  if (state === "faulted") return faults.map(({ name }) => words(name)).join(", ");
  if (state === "stopping") return "Braking, then levelling";
  if (scenario)
    return `${scenario.name} · ${duration(scenario.t_s ?? 0)} of ${duration(scenario.duration_s)}`;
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
    byId(id).addEventListener("click", () => notice.of(() => post(path, body)));
  }

  return ({ status, live }) => {
    const other = otherController(status);
    setData(document.body, "plant", status.plant);
    setData(document.body, "state", live ? status.state : "unknown");
    setData(document.body, "role", other ? "watching" : status.control ? "controlling" : "free");
    setText(byId("plant"), status.plant);
    setText(byId("plant-meaning"), PLANTS[status.plant]);
    setText(byId("state"), live ? words(status.state) : "Unknown");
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
