// Looking after the bench: the plant, taring, levelling and injected failures.

import { post } from "../api.js";
import { byId, element, figures, fill, setText, whenChanged } from "../dom.js";
import { NO_VALUE, fixed, words } from "../format.js";
import { askTwice, button, requestForm, setOptions } from "../forms.js";
import { tilt_deg } from "../plots/tilt-dial.js";
import { Reply } from "../reply.js";
import { injectForm } from "./inject.js";

/** @typedef {import("../types.js").Status} Status */

/** @param {import("../types.js").View} view */
function describeLegs({ status: { level }, signals }) {
  if (level) return "level";
  const size_deg = tilt_deg(signals);
  return level === null || size_deg === null ? "not known" : `tilted by ${fixed(size_deg, 2)}°`;
}

/** @returns {import("../types.js").Panel} */
export function benchPanel() {
  const plant = element("select", { "aria-label": "Plant" });
  const swap = button("Switch or restart", "control still free", "submit");
  askTwice(swap, () => (plant.value === "hardware" ? "Real table? Again" : null));
  const swapForm = requestForm([element("div", { class: "actions" }, plant, swap)], () =>
    post("/plant", { plant: plant.value }),
  );
  const origin = element("p", { class: "hint" });

  const [tare, level] = [button("Tare load cell", "control still free"), button("Stop and level", "live")];
  const [reply, facts] = [new Reply(), figures()];
  tare.addEventListener("click", () => reply.of(() => post("/tare")));
  level.addEventListener("click", () => reply.of(() => post("/level")));
  const actions = element("div", { class: "actions" }, tare, level);

  const inject = injectForm();
  const failures = element("section", {}, element("h3", {}, "Inject a failure"), inject.form);
  fill(
    byId("bench"),
    element("section", {}, element("h3", {}, "Plant"), swapForm, actions, reply.node, facts.node, origin),
    failures,
  );

  const offer = whenChanged((/** @type {Pick<Status, "plant" | "plants">} */ status) => {
    setOptions(
      plant,
      status.plants.map((name) => [name, words(name)]),
    ).value = status.plant;
  });
  return (view) => {
    const { status, live } = view;
    offer({ plant: status.plant, plants: status.plants });
    const zero = status.tared ? `${fixed(status.tare_n, 4)} N` : "none";
    facts.show([
      ["Tare in force", live ? zero : NO_VALUE],
      ["Legs", live ? describeLegs(view) : NO_VALUE],
    ]);
    setText(origin, `${status.bench_file ?? "The built-in bench"} · tiptilt ${status.version}`);
    failures.hidden = status.plant === "hardware";
    inject.show(view);
  };
}
