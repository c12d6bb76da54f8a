// Notes for the recording, and what has happened since the page was opened.

import { post } from "../api.js";
import { byId, element, fill, prose } from "../dom.js";
import { button, requestForm } from "../forms.js";

const KEPT_EVENTS = 300;
/** @type {Record<string, string | undefined>} */
const TONES = { fault_raised: "bad", arm_refused: "warn", request_ignored: "warn", control_lost: "warn" };

export function logPanel() {
  const text = element("input", {
    "aria-label": "Note",
    placeholder: "A note for the recording",
    maxlength: "2000",
    required: "",
  });
  const row = element("div", { class: "actions note" }, text, button("Add note", "recording", "submit"));
  const form = requestForm([row, element("p", { class: "hint", "data-explains": "recording" })], async () => {
    await post("/note", { text: text.value });
    text.value = "";
  });
  const events = element("ol", { class: "events", "aria-label": "Events, newest first" });
  fill(byId("log"), element("section", {}, form, events));

  return {
    /** @param {import("../types.js").DaemonEvent} event */
    add({ event, text }) {
      const time = element("time", { class: "soft" }, new Date().toTimeString().slice(0, 8));
      events.prepend(
        element(
          "li",
          {},
          time,
          element("span", { class: TONES[event] ?? "" }, ...(event === "note" ? [text] : prose(text))),
        ),
      );
      events.children[KEPT_EVENTS]?.remove();
    },
  };
}
