// The runs folder, newest first.

import { get } from "../api.js";
import { byId, element, fill, setText, whenChanged } from "../dom.js";
import { compareForm } from "./compare.js";
import { runRow } from "./run-row.js";

/** @typedef {import("../types.js").Run} Run */

/** Other programs write to the folder too, and the status says nothing of that. */
const REFRESH_MS = 1500;

/** @returns {import("../types.js").Panel} */
export function runsPanel() {
  const [list, hint] = [element("ul", { class: "runs" }), element("p", { class: "hint" })];
  const compare = compareForm();
  const comparing = element("section", { hidden: "" }, compare.form);
  fill(byId("runs"), comparing, element("section", {}, hint, list));

  /** A row that has not changed is kept, with its focus and its request under way. @type {Map<string, HTMLElement>} */
  let rows = new Map();
  const show = whenChanged((/** @type {Run[]} */ runs) => {
    const keyed = runs.map((run) => /** @type {const} */ ([JSON.stringify(run), run]));
    rows = new Map(keyed.map(([key, run]) => [key, rows.get(key) ?? runRow(run)]));
    fill(list, ...rows.values());
    const ended = runs.filter(({ in_progress }) => !in_progress);
    compare.offer(ended.map(({ name }) => name));
    comparing.hidden = !ended.length;
  });

  /** @param {string | null} recording */
  async function load(recording) {
    try {
      const { runs } = /** @type {{ runs: Run[] }} */ (await get("/runs"));
      show(runs.map((run) => (run.name === recording && !run.summary ? { ...run, in_progress: true } : run)));
      setText(hint, runs.length ? "" : "No runs yet. Arming starts a recording.");
    } catch (error) {
      setText(hint, `This list may be out of date: ${/** @type {Error} */ (error).message}.`);
    }
  }

  let due_ms = 0;
  return async ({ status, live }) => {
    if (!live || byId("runs").hidden || performance.now() < due_ms) return;
    due_ms = Infinity;
    await load(status.recording);
    due_ms = performance.now() + REFRESH_MS;
  };
}
