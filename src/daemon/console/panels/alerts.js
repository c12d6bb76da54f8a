// Each fault in words with what to do, why the table cannot arm, and warnings.

import { byId, element, fill, prose, whenChanged } from "../dom.js";
import { words } from "../format.js";

/** @typedef {import("../types.js").Fault} Fault */

/** @param {Fault} fault */
function faultCard({ name, device, advice, clearing }) {
  const title = element("strong", {}, words(name), device && ` · ${words(device).toLowerCase()}`);
  return element(
    "li",
    { class: "callout" },
    title,
    element("p", {}, ...prose(advice)),
    element("p", { class: "hint" }, `To clear: ${clearing}`),
  );
}

/** @param {[title: string, text: string]} warning */
function warningCard([title, text]) {
  return element(
    "li",
    { class: "callout caution" },
    element("strong", {}, title),
    element("p", {}, ...prose(text)),
  );
}

/** @returns {import("../types.js").Panel} */
export function alertsPanel() {
  const show = whenChanged(
    (/** @type {{ faults: Fault[], warnings: [string, string][] }} */ { faults, warnings }) =>
      fill(byId("alerts"), ...faults.map(faultCard), ...warnings.map(warningCard)),
  );
  return ({ status: { state, faults, blocker, warnings, shadow } }) => {
    /** @type {[string, string][]} */
    const cautions = warnings.map((text) => ["Warning", text]);
    if (blocker && state === "idle") cautions.unshift(["Not ready to arm", blocker]);
    if (shadow?.warning) cautions.push(["The bench differs from its twin", shadow.warning]);
    show({ faults, warnings: cautions });
  };
}
