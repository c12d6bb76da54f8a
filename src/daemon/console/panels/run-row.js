// One run, with its verdict, the reason for it, and its files.

import { ANALYSIS_MS, address, post } from "../api.js";
import { element, prose } from "../dom.js";
import { dateAndTime } from "../format.js";
import { button, requestForm } from "../forms.js";

/** @type {Record<string, string | undefined>} */
const TONES = { pass: "good", fail: "bad", fault: "bad", aborted: "warn", cut: "warn" };
const CUT =
  "It ended without a verdict, as after a kill or a power cut. Recovering judges what was recorded.";

/** @param {string} run @param {string} file */
export function fileLink(run, file, text = file) {
  const href = address(`/runs/${encodeURIComponent(run)}/${encodeURIComponent(file)}`);
  return element("a", { href, target: "_blank", rel: "noreferrer" }, text);
}

/** @param {string} outcome */
export function verdict(outcome) {
  return element("span", { class: `caps ${TONES[outcome] ?? ""}` }, outcome);
}

/** @param {import("../types.js").Run} run */
export function runRow({ name, summary, files, started_at, in_progress }) {
  const isCut = !summary && !in_progress;
  const reasons = isCut ? [CUT] : [summary?.message ?? [], summary?.warnings ?? []].flat();
  return element(
    "li",
    {},
    element("span", {}, name),
    verdict(summary?.outcome ?? (isCut ? "cut" : "recording")),
    element("time", { class: "hint" }, dateAndTime(new Date(started_at))),
    ...reasons.map((reason) => element("p", {}, ...prose(reason))),
    element("span", { class: "files" }, ...files.map((file) => fileLink(name, file))),
    isCut &&
      requestForm([button("Recover", "live", "submit")], () => post("/recover", { run: name }, ANALYSIS_MS)),
  );
}
