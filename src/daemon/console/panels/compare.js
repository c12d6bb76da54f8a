// Comparing two stored runs, or one with its twin.

import { ANALYSIS_MS, post } from "../api.js";
import { element, fill, prose, whenChanged } from "../dom.js";
import { button, labelled, requestForm, setOptions } from "../forms.js";
import { fileLink, verdict } from "./run-row.js";

export function compareForm() {
  const [first, second] = [element("select"), element("select")];
  const result = element("div", { class: "comparison", role: "status" });
  const compare = button("Compare", "live", "submit");

  async function send() {
    const [a, b] = [first.value, second.value || undefined];
    fill(result, element("p", { class: "hint" }, "Comparing…"));
    const answer = await post("/compare", { a, b }, ANALYSIS_MS).finally(() => fill(result));
    const { outcome, failures, report } = /** @type {import("../types.js").Compared} */ (answer);
    fill(
      result,
      element("p", {}, verdict(outcome), ` ${b ?? "The twin"} against ${a}`),
      ...failures.map((failure) => element("p", { class: "hint" }, ...prose(failure))),
      element("span", { class: "files" }, fileLink(a, report, "Open the report")),
    );
  }
  const form = requestForm([labelled("Run", first), labelled("Against", second), compare, result], send);
  form.classList.add("compare");
  form.addEventListener("input", () => fill(result));

  /** Takes the names of the runs that have ended. */
  const offer = whenChanged((/** @type {string[]} */ names) => {
    const options = names.map((name) => /** @type {[string, string]} */ ([name, name]));
    setOptions(first, options);
    setOptions(second, [["", "Its twin"], ...options]);
  });
  return { form, offer };
}
