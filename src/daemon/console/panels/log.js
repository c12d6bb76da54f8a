// Notes for the recording, and the daemon's log.

import { get, post } from "../api.js";
import { byId, element, fill, prose } from "../dom.js";
import { dateAndTime, timeOfDay } from "../format.js";
import { button, requestForm } from "../forms.js";

/** @typedef {import("../types.js").LoggedEvent} LoggedEvent */

/** @type {Record<string, string | undefined>} */
const TONES = {
  fault_raised: "bad",
  arm_refused: "warn",
  request_ignored: "warn",
  control_lost: "warn",
  settings_lost: "warn",
  injected: "warn",
};

/** @param {LoggedEvent} logged */
function eventRow({ at, event, text }) {
  const time = element("time", { class: "soft", title: dateAndTime(new Date(at)) }, timeOfDay(new Date(at)));
  const words = event === "note" ? [text] : prose(text);
  return element("li", {}, time, element("span", { class: TONES[event] ?? "" }, ...words));
}

/** @param {HTMLInputElement} text */
async function sendNote(text) {
  const note = text.value;
  text.value = "";
  try {
    await post("/note", { text: note });
  } catch (error) {
    text.value = `${note} ${text.value}`.trim();
    throw error;
  }
}

/** @returns {import("../types.js").Panel} */
export function logPanel() {
  const text = element("input", {
    "aria-label": "Note",
    placeholder: "A note for the recording",
    required: "",
  });
  const row = element("div", { class: "actions note" }, text, button("Add note", "recording", "submit"));
  const why = element("p", { class: "hint", "data-explains": "recording" });
  const list = element("ol", { class: "events", "aria-label": "Events, newest first" });
  fill(
    byId("log"),
    element(
      "section",
      {},
      requestForm([row, why], () => sendNote(text)),
      list,
    ),
  );

  let [shown, isLoading] = ["", false];
  return async ({ status: { started_at, events_logged }, live, capabilities }) => {
    if (capabilities) text.maxLength = capabilities.max_note_characters;
    const wanted = `${started_at} ${events_logged}`;
    if (!live || byId("log").hidden || isLoading || wanted === shown) return;
    isLoading = true;
    const log = /** @type {{ events: LoggedEvent[] } | null} */ (await get("/log").catch(() => null));
    isLoading = false;
    if (!log) return;
    fill(list, ...log.events.toReversed().map(eventRow));
    shown = wanted;
  };
}
