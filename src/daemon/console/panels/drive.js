// Modes and targets: every form here sends one step.

import { Refusal, post } from "../api.js";
import { byId, element, fill } from "../dom.js";
import {
  button,
  folded,
  labelled,
  numberField,
  readNumbers,
  requestForm,
  setOptions,
  writeNumbers,
} from "../forms.js";
import { TO_MOVE, isExternal } from "../permits.js";
import { tabs } from "../tabs.js";
import { externalPane } from "./external.js";
import { spoolSection } from "./spool.js";

/** @typedef {import("../forms.js").NumberField} NumberField */
/** @typedef {{ action: string, hint?: string, fields: NumberField[], more?: [summary: string, fields: NumberField[]] }} ModeForm */

const XY = ["x", "y"];

/** @param {Omit<NumberField, "label">} amplitude @returns {[string, NumberField[]]} */
const shaping = (amplitude) => [
  "Ramp, sine or chirp",
  [
    { key: "ramp_s", label: "Ramp", unit: "s" },
    { ...amplitude, label: "Amplitude" },
    { key: "frequency_hz", label: "Frequency", unit: "Hz" },
    { key: "end_frequency_hz", label: "Chirp to", unit: "Hz" },
    { key: "chirp_s", label: "Chirp over", unit: "s" },
  ],
];

/** @type {Record<string, ModeForm>} */
const MODES = {
  Position: {
    action: "Go to target",
    fields: [
      { key: "target_m", label: "Target", unit: "m", parts: XY, value: [0, 0] },
      { key: "yaw_deg", label: "Yaw", unit: "°" },
    ],
    more: shaping({ key: "amplitude_m", unit: "m", parts: XY }),
  },
  Tension: {
    action: "Hold tension",
    fields: [
      { key: "tension_n", label: "Tension", unit: "N", value: 0.08 },
      { key: "target_m", label: "Toward", unit: "m", parts: XY },
    ],
    more: shaping({ key: "amplitude_n", unit: "N" }),
  },
  Tilt: {
    action: "Tilt the table",
    hint: "Open loop: the floater accelerates for as long as the tilt lasts.",
    fields: [
      { key: "roll_deg", label: "Roll", unit: "°", value: 0 },
      { key: "pitch_deg", label: "Pitch", unit: "°", value: 0 },
    ],
    more: shaping({ key: "amplitude_deg", unit: "°", parts: ["roll", "pitch"] }),
  },
  Orbit: {
    action: "Start orbit",
    fields: [
      { key: "mean_motion_rad_s", label: "Mean motion", unit: "rad/s", value: 0.2 },
      { key: "origin_m", label: "Origin", unit: "m", parts: XY },
    ],
    more: [
      "Steer to a release",
      [
        { key: "release_after_s", label: "Release after", unit: "s" },
        { key: "release_position_m", label: "At position", unit: "m", parts: XY },
        { key: "release_velocity_m_s", label: "At velocity", unit: "m/s", parts: XY },
      ],
    ],
  },
  Level: {
    action: "Hold level",
    hint: "The table stays armed and level, and the floater coasts. To brake it, stop.",
    fields: [],
  },
};

/** @param {ModeForm} layout @param {() => object} fixedKeys @param {HTMLElement} [extra] */
function stepForm({ action, hint, fields, more }, fixedKeys, extra) {
  const children = [
    ...fields.map(numberField),
    extra,
    more && folded(more[0], ...more[1].map(numberField)),
    hint && element("p", { class: "hint" }, hint),
    button(action, TO_MOVE, "submit"),
  ];
  return requestForm(children, (form) =>
    post("/step", { ...fixedKeys(), ...readNumbers(form, [...fields, ...(more?.[1] ?? [])]) }),
  );
}

/** For the keys that have no field, such as waypoints and orbit units. */
function jsonForm() {
  const placeholder = '{"mode": "position", "waypoints": [{"after_s": 4, "target_m": [0.1, 0]}]}';
  const text = element("textarea", {
    rows: "3",
    "aria-label": "Step as JSON",
    placeholder,
    required: "",
    spellcheck: "false",
  });
  return requestForm([text, button("Send step", TO_MOVE, "submit")], async () => {
    try {
      return post("/step", JSON.parse(text.value));
    } catch (error) {
      throw new Refusal("malformed", String(error));
    }
  });
}

export function drivePanel() {
  const law = setOptions(element("select"), [
    ["lqr", "LQR"],
    ["pid", "PID"],
  ]);
  const position = () => ({ mode: "position", controller: law.value });
  const forms = Object.fromEntries(
    Object.entries(MODES).map(([title, layout]) => [
      title,
      title === "Position"
        ? stepForm(layout, position, labelled("Controller", law))
        : stepForm(layout, () => ({ mode: title.toLowerCase() })),
    ]),
  );
  const [external, spool] = [externalPane(), spoolSection()];
  /** @type {Record<string, HTMLElement>} */
  const panes = { ...forms, External: external.pane };
  const modes = tabs("Mode", "segments", panes);
  const why = element("p", { class: "hint", "data-explains": TO_MOVE });
  fill(
    byId("drive"),
    element("section", {}, modes.list, ...Object.values(panes), why),
    spool.section,
    element("section", {}, folded("Any step, as JSON", jsonForm())),
  );

  const yawRow = /** @type {HTMLElement} */ (forms.Position.querySelector(".field:has([name=yaw_deg])"));
  let isHandedOver = false;
  return {
    /** A target goes to whichever law is in command. @param {number[]} target_m */
    async goTo(target_m) {
      const [title, keys] = isHandedOver ? ["External", { mode: "external" }] : ["Position", position()];
      await post("/step", { ...keys, target_m });
      writeNumbers(panes[title], "target_m", target_m);
      modes.select(title);
    },
    /** @type {import("../types.js").Panel} */
    show(view) {
      isHandedOver = isExternal(view.status);
      yawRow.hidden = !view.status.bench.has_thrusters;
      if (yawRow.hidden) writeNumbers(yawRow, "yaw_deg", []);
      modes.offer("External", view.status.controller !== null);
      external.show(view);
      spool.show(view);
    },
  };
}
