// Past runs, with their verdicts, reports and recordings.

import { address, get } from "../api.js";
import { byId, element, fill, whenChanged } from "../dom.js";
import { Reply } from "../forms.js";

/** @typedef {import("../types.js").Run} Run */

/** @type {Record<string, string | undefined>} */
const TONES = { pass: "good", fail: "bad", fault: "bad", aborted: "warn" };

/** @param {Run} run @param {boolean} recording */
export function runRow({ name, summary, files }, recording) {
  const outcome = summary?.outcome ?? (recording ? "recording" : "cut");
  const links = files.map((file) => {
    const href = address(`/runs/${encodeURIComponent(name)}/${encodeURIComponent(file)}`);
    return element("a", { href, target: "_blank", rel: "noreferrer" }, file);
  });
  const verdict = element("span", { class: `caps ${TONES[outcome] ?? ""}` }, outcome);
  return element("li", {}, element("span", {}, name), verdict, element("span", { class: "files" }, ...links));
}

/** @returns {import("../types.js").Panel} */
export function runsPanel() {
  const list = element("ul", { class: "runs" });
  const reply = new Reply();
  fill(byId("runs"), element("section", {}, list, reply.node));

  const load = whenChanged(
    (/** @type {{ open: boolean, recording: string | null, last: Run | null }} */ { open, recording }) => {
      if (!open) return;
      void reply.of(async () => {
        const { runs } = /** @type {{ runs: Run[] }} */ (await get("/runs"));
        fill(list, ...runs.map((run) => runRow(run, run.name === recording)));
        return runs.length ? "" : "No runs yet. Arming starts a recording.";
      });
    },
  );
  return ({ status, live }) =>
    load({ open: live && !byId("runs").hidden, recording: status.recording, last: status.last_run });
}
