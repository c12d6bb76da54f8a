// What needs the operator now: faults, a table that is not level, injected failures and warnings.

import { byId } from "../dom.js";
import { fixed, words } from "../format.js";
import { isAtRest } from "../permits.js";
import { tilt_deg } from "../plots/tilt-dial.js";
import { cardList } from "./cards.js";
import { lossWatch } from "./losses.js";

/** @typedef {import("../types.js").Status} Status */
/** @typedef {import("./cards.js").Card} Card */

/** In the order in which they are to be pressed. @type {Record<import("../types.js").Remedy, import("./cards.js").Action>} */
const REMEDIES = {
  tare: { label: "Tare the load cell", path: "/tare", needs: "control still free" },
  reset: { label: "Reset the fault", path: "/reset", needs: "control still free" },
  level: { label: "Level the table", path: "/level", needs: "still unhalted free" },
};

/** One reset clears them all, so the last card has the buttons. @param {Status} status @returns {Card[]} */
function faultCards({ faults }) {
  const asked = faults.flatMap(({ requests }) => /** @type {string[]} */ (requests));
  const actions = Object.entries(REMEDIES).flatMap(([name, action]) =>
    asked.includes(name) ? [action] : [],
  );
  return faults.map(({ name, device, cause, by_hand }, index) => ({
    tone: "fault",
    title: device ? `${words(name)} · ${words(device).toLowerCase()}` : words(name),
    text: `${cause} ${by_hand}`,
    actions: index === faults.length - 1 ? actions : [],
  }));
}

/** @param {import("../types.js").View} view @returns {Card[]} */
function levelCards({ status, signals }) {
  if (!status.cautions.some(({ about }) => about === "level") || !isAtRest(status)) return [];
  // A fault's card has the button already.
  const actions = status.faults.length ? [] : [REMEDIES.level];
  if (status.level === null) {
    return [
      {
        title: "The table may not be level",
        text: "A leg did not confirm the last stop. Look at it.",
        actions,
      },
    ];
  }
  const text = `The legs report a tilt of ${fixed(tilt_deg(signals), 2)}°.`;
  return [{ title: "The table is not level", text, actions }];
}

/** @param {Status} status @returns {Card[]} */
function injectionCards({ injections, plant }) {
  const restart = {
    label: `Restart the ${plant}`,
    path: "/plant",
    body: { plant },
    needs: "control still free",
  };
  return injections.map(({ kind, device, text, persistence, remaining_s }) => {
    const title = `Injected: ${text.replaceAll("_", " ")}`;
    if (persistence === "permanent") return { title, text: "It cannot be undone.", actions: [restart] };
    return {
      title,
      text:
        remaining_s === null ? "Active until it is ended." : `Active for ${Math.ceil(remaining_s)} s more.`,
      actions: [{ label: "End it", path: "/inject/end", body: { kind, device }, needs: "control manual" }],
    };
  });
}

/** @param {Status} status @returns {Card[]} */
function warningCards({ state, blocker, cautions, shadow }) {
  const about = (/** @type {string} */ subject) =>
    cautions.flatMap(({ about, text }) => (about === subject ? [text] : [])).join("\n");
  return [
    { title: "Not ready to arm", text: (state === "idle" && blocker) || "" },
    { title: "Warning", text: about("request") },
    { title: "The last run warned", text: about("last_run") },
    { title: "The bench differs from its twin", text: shadow?.warning ?? "" },
  ].filter(({ text }) => text);
}

/** @returns {import("../types.js").Panel} */
export function alertsPanel() {
  const [show, lossCards] = [cardList(byId("alerts")), lossWatch()];
  return (view) => {
    const { status } = view;
    show([
      ...faultCards(status),
      ...levelCards(view),
      ...injectionCards(status),
      ...lossCards(status),
      ...warningCards(status),
    ]);
  };
}
