// Editing gains. They can be applied only once their margins are on the screen.

import { post } from "../api.js";
import { byId, element, fill, setText, whenChanged } from "../dom.js";
import { significant } from "../format.js";
import { button, numberField, readNumbers, requestForm, writeNumbers } from "../forms.js";
import { Reply } from "../reply.js";
import { tabs } from "../tabs.js";
import { marginsTable } from "./margins.js";

/** @typedef {import("../forms.js").NumberField} NumberField */
/** @typedef {import("../types.js").LoopName} LoopName */
/** @typedef {import("../types.js").LoopReport} LoopReport */
/** @typedef {import("../types.js").Preview} Preview */
/** @typedef {import("../types.js").Status} Status */
/** What the margins depend on. @typedef {Pick<Status, "gains" | "plant_opened_at" | "step"> & { live: boolean, inScenario: boolean }} Basis */

const TYPING_PAUSE_MS = 250;

/** @param {string[]} units @returns {NumberField[]} */
const pid = (...units) => ["kp", "ki", "kd"].map((key, index) => ({ key, label: key, unit: units[index] }));

/** @type {Record<LoopName, string>} */
export const LOOP_TITLES = { lqr: "LQR", position_pid: "Position PID", tension_pid: "Tension PID" };

/** @type {[name: LoopName, fields: NumberField[]][]} */
const LOOPS = [
  [
    "lqr",
    [
      { key: "q", label: "Q", parts: ["x", "y", "vx", "vy"] },
      { key: "r", label: "R", parts: ["ax", "ay"] },
    ],
  ],
  ["position_pid", pid("1/s²", "1/s³", "1/s")],
  ["tension_pid", pid("1/kg", "1/(kg s)", "s/kg")],
];

class LoopEditor {
  #name;
  #fields;
  #origin = element("p", { class: "hint" });
  #margins = element("div", {}, marginsTable([], []));
  #apply = button("Apply", "control manual", "submit");
  /** Why the proposal would be refused. */
  #objection = new Reply();
  /** @type {Status["gains"] | null} */
  #gains = null;
  /** @type {LoopReport[]} */
  #inUse = [];
  /** The request that the operator is composing; null while the fields show the gains in use. @type {object | null} */
  #proposal = null;
  #pause = 0;

  /** @param {LoopName} name @param {NumberField[]} fields */
  constructor(name, fields) {
    this.#name = name;
    this.#fields = fields;
    const [revert, designed] = [button("Revert", "live"), button("Designed", "live")];
    const actions = element("div", { class: "actions" }, revert, designed, this.#apply);
    const rows = fields.map((field) => numberField({ ...field, required: true }));
    this.form = requestForm([this.#origin, ...rows, this.#margins, this.#objection.node, actions], () =>
      this.#send(),
    );
    this.form.classList.add("gains");
    this.#apply.classList.add("primary");
    this.form.addEventListener("input", () => this.#propose({ [name]: readNumbers(this.form, fields) }));
    revert.addEventListener("click", () => this.#propose(null));
    designed.addEventListener("click", () => this.#propose({ redesign: [name] }));
    this.#propose(null);
  }

  /**
   * Leaves alone what the operator is typing.
   * @param {Status["gains"]} gains
   * @param {Preview | null} [preview] Until it comes, the margins of unchanged gains stay.
   */
  follow(gains, preview) {
    const isSame = JSON.stringify(gains[this.#name]) === JSON.stringify(this.#gains?.[this.#name]);
    if (preview !== undefined || !isSame) this.#inUse = this.#loopsOf(preview);
    this.#gains = gains;
    const origin = gains.chosen.includes(this.#name)
      ? "In use: chosen gains."
      : "In use: gains designed from the bench's model.";
    setText(this.#origin, gains[this.#name] ? origin : "This bench has no tether.");
    if (this.#proposal) this.#previewSoon(this.#proposal);
    else this.#showInUse();
  }

  /** @param {Preview | null} [preview] */
  #loopsOf(preview) {
    return preview?.loops.filter(({ key }) => key === `control.${this.#name}`) ?? [];
  }

  /** @param {import("../types.js").LoopGains | null | undefined} gains */
  #write(gains) {
    for (const { key } of this.#fields)
      writeNumbers(this.form, key, [gains?.[key] ?? []].flat().map(significant));
  }

  #showInUse() {
    this.#write(this.#gains?.[this.#name]);
    fill(this.#margins, marginsTable(this.#inUse, []));
  }

  /** @param {object | null} proposal */
  #propose(proposal) {
    this.#proposal = proposal;
    this.#apply.dataset.held = "Change a gain, and see its margins first.";
    this.#apply.disabled = true;
    this.#objection.clear();
    clearTimeout(this.#pause);
    if (!proposal) return this.#showInUse();
    fill(this.#margins, marginsTable(this.#inUse, []));
    this.#previewSoon(proposal);
  }

  /** @param {object} proposal */
  #previewSoon(proposal) {
    clearTimeout(this.#pause);
    if (!("redesign" in proposal) && !this.form.checkValidity()) return;
    this.#pause = setTimeout(() => this.#preview(proposal), TYPING_PAUSE_MS);
  }

  /** @param {object} proposal */
  async #preview(proposal) {
    const preview = /** @type {Preview} */ (
      await post("/gains/preview", proposal).catch(({ message }) => ({
        accepted: false,
        refusal: message,
        loops: [],
      }))
    );
    if (proposal !== this.#proposal) return;
    const [loops, { refusal }] = [this.#loopsOf(preview), preview];
    fill(this.#margins, marginsTable(this.#inUse, loops));
    if ("redesign" in proposal && loops.length) this.#write(loops[0].gains);
    if (refusal) this.#objection.show("Refused", refusal, () => true);
    else this.#objection.clear();
    if (preview.accepted) delete this.#apply.dataset.held;
    else this.#apply.dataset.held = "The daemon refuses these gains.";
  }

  async #send() {
    const sent = this.#proposal;
    const { gains } = /** @type {Status} */ (await post("/gains", sent ?? {}));
    this.#gains = gains;
    if (this.#proposal === sent) this.#propose(null);
  }
}

/** @returns {import("../types.js").Panel} */
export function gainsPanel() {
  const editors = LOOPS.map(([name, fields]) => new LoopEditor(name, fields));
  const forms = Object.fromEntries(LOOPS.map(([name], index) => [LOOP_TITLES[name], editors[index].form]));
  const why = element("p", { class: "hint", "data-explains": "control manual" });
  fill(
    byId("gains"),
    element("section", {}, tabs("Loop", "segments", forms).list, ...Object.values(forms), why),
  );

  let newest = 0;
  const follow = whenChanged(async (/** @type {Basis} */ { gains, live, inScenario }) => {
    const turn = ++newest;
    editors.forEach((editor) => editor.follow(gains));
    // A preview knows nothing of a scenario's own bench and gains.
    const asked = live && !inScenario ? post("/gains/preview").catch(() => null) : null;
    const preview = /** @type {Preview | null} */ (await asked);
    if (turn === newest) editors.forEach((editor) => editor.follow(gains, preview));
  });

  // Designed tension gains change while the spool turns, and each preview is a design on the daemon.
  let due_ms = 0;
  return ({ status: { gains, plant_opened_at, step, scenario }, live }) => {
    if (byId("gains").hidden || performance.now() < due_ms) return;
    due_ms = performance.now() + 500;
    follow({ gains, plant_opened_at, step, live, inScenario: scenario !== null });
  };
}
