// Whether the data is live, what is wrong if it is not, and the prompt for a token.

import { hasToken, setToken } from "../api.js";
import { byId, setData, setText } from "../dom.js";
import { duration, words } from "../format.js";

/** @typedef {import("../link.js").Link} Link */

/** @param {Link} link */
function cause({ connected, refusal }) {
  if (connected) return "The connection is open, but no fresh cycle arrives.";
  if (refusal && refusal.code !== "unreachable") return `The daemon refuses this page: ${refusal.message}`;
  return "The daemon does not answer. Reconnecting…";
}

/** @param {Link} link @returns {(status: import("../types.js").Status | null) => void} */
export function connectionPanel(link) {
  const form = byId("token-form");
  const input = /** @type {HTMLInputElement} */ (byId("token"));
  /** The refusal that the newest token has not been tried against. @type {Link["refusal"]} */
  let answered = null;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    setToken(input.value.trim());
    input.value = "";
    answered = link.refusal;
  });

  return (status) => {
    const live = link.live && status !== null;
    const locked = link.refusal?.code === "unauthorized";
    const title = live
      ? `${status.plant.toUpperCase()} · ${words(status.state)} · tiptilt`
      : "No data · tiptilt";
    if (document.title !== title) document.title = title;
    setData(document.body, "link", live ? "live" : "stale");
    setText(byId("link"), live ? "Live" : "No data");

    byId("stale").hidden = live || locked;
    if (!live) {
      setText(byId("stale-title"), status ? "Stale data" : "Connecting");
      setText(
        byId("stale-age"),
        status
          ? `This picture is ${link.age_s < 60 ? `${Math.floor(link.age_s)} s` : duration(link.age_s)} old. The table may still be moving.`
          : "",
      );
      setText(byId("stale-cause"), status || link.refusal ? cause(link) : "");
    }
    if (form.hidden === locked) {
      form.hidden = !locked;
      if (locked) input.focus();
    }
    const rejected = locked && hasToken() && link.refusal !== answered;
    setText(byId("token-reply"), rejected ? "The daemon did not accept that token." : "");
  };
}
