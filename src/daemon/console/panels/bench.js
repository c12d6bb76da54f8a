// Looking after the bench: the plant, taring, levelling and injected failures.

import { post } from "../api.js";
import { byId, element, fill, setText, whenChanged } from "../dom.js";
import { fixed, words } from "../format.js";
import { Reply, askTwice, button, requestForm, setOptions } from "../forms.js";
import { injectForm } from "./inject.js";

/** @typedef {import("../types.js").Status} Status */

/** @returns {import("../types.js").Panel} */
export function benchPanel() {
  const plant = element("select", { "aria-label": "Plant" });
  const swap = button("Switch or restart", "control still", "submit");
  askTwice(swap, () => (plant.value === "hardware" ? "Real table? Again" : null));
  const swapForm = requestForm([element("div", { class: "actions" }, plant, swap)], () =>
    post("/plant", { plant: plant.value }),
  );
  const origin = element("p", { class: "hint" });

  const [tare, level] = [button("Tare load cell", "control still"), button("Stop and level", "live")];
  const reply = new Reply();
  tare.addEventListener("click", () =>
    reply.of(async () => `Zero is now ${fixed(/** @type {Status} */ (await post("/tare")).tare_n, 4)} N.`),
  );
  level.addEventListener("click", () => reply.of(() => post("/level").then(() => "The legs report level.")));

  const failures = element("section", {}, element("h3", {}, "Inject a failure"), injectForm());
  fill(
    byId("bench"),
    element(
      "section",
      {},
      element("h3", {}, "Plant"),
      swapForm,
      element("div", { class: "actions" }, tare, level),
      reply.node,
      origin,
    ),
    failures,
  );

  const offer = whenChanged((/** @type {Pick<Status, "plant" | "plants">} */ status) => {
    setOptions(
      plant,
      status.plants.map((name) => [name, words(name)]),
    ).value = status.plant;
  });
  return ({ status }) => {
    offer({ plant: status.plant, plants: status.plants });
    setText(origin, `${status.bench_file ?? "The built-in bench"} · tiptilt ${status.version}`);
    failures.hidden = status.plant === "hardware";
  };
}
