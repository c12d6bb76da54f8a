// Replies that have no form of their own, over the table.

import { byId, element } from "../dom.js";
import { Reply } from "../reply.js";

/** @param {string} id */
function toast(id) {
  const reply = new Reply(element("p", { id, class: "reply", role: "alert" }));
  const dismiss = element("button", { "aria-label": "Dismiss" }, "×");
  dismiss.addEventListener("click", () => reply.clear());
  byId("toasts").append(element("div", { class: "toast" }, reply.node, dismiss));
  return reply;
}

/** For stops alone, so that no lesser reply takes its place. */
export const alarm = toast("alarm");
/** For the header's and the cards' buttons, and a click on the table. */
export const notice = toast("notice");
