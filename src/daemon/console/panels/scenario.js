// Running a built-in scenario or a file, and following it.

import { Refusal, post } from "../api.js";
import { byId, element, fill, setText, whenChanged } from "../dom.js";
import { fixed } from "../format.js";
import { button, folded, labelled, numberField, readNumbers, requestForm, setOptions } from "../forms.js";
import { runRow } from "./run-row.js";

/** @typedef {import("../types.js").Status} Status */

const TO_RUN = "control manual unfaulted still free";
const FROM_FILE = "/file";
const SEED = { key: "seed", label: "Seed" };

/** @param {number} bytes @param {number} limit_bytes */
function requireRoom(bytes, limit_bytes) {
  if (bytes <= limit_bytes) return;
  const sizes = `${Math.ceil(bytes / 1024)} KiB, and the daemon takes at most ${limit_bytes / 1024} KiB`;
  throw new Refusal("too_large", `the scenario comes to ${sizes}; shorten it`);
}

/** UTF-8, or UTF-16 with a byte order mark. @param {File | undefined} file @param {number} limit_bytes */
async function readScenario(file, limit_bytes) {
  if (!file) throw new Refusal("invalid", "choose a scenario file");
  // UTF-16 may shrink to half on its way.
  if (file.size > 2 * limit_bytes) requireRoom(file.size, limit_bytes);
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Refusal("invalid", `${file.name} has changed or gone since it was chosen; choose it again`);
  });
  const mark = new Uint8Array(bytes).slice(0, 2).join();
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[mark] ?? "utf-8";
  const name = file.name.replace(/\.toml$/i, "");
  return { name, toml: new TextDecoder(encoding).decode(bytes) };
}

function runForm() {
  const choice = element("select");
  const description = element("p", { class: "hint" });
  const file = element("input", { type: "file", accept: ".toml" });
  const fileRow = labelled("File", file);
  const overrides = element("textarea", { rows: "2", placeholder: "duration_s=5", spellcheck: "false" });
  const run = button("Run scenario", TO_RUN, "submit");
  run.classList.add("primary");
  const options = folded("Seed and overrides", numberField(SEED), labelled("Overrides", overrides));
  const why = element("p", { class: "hint", "data-explains": TO_RUN });
  let limit_bytes = Infinity;
  const form = requestForm(
    [labelled("Scenario", choice), fileRow, description, options, run, why],
    async () => {
      const source =
        choice.value === FROM_FILE
          ? await readScenario(file.files?.[0], limit_bytes)
          : { name: choice.value };
      const set = overrides.value
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean);
      const request = { ...source, set, ...readNumbers(form, [SEED]) };
      requireRoom(new Blob([JSON.stringify(request)]).size, limit_bytes);
      return post("/scenario", request);
    },
  );

  const offer = whenChanged((/** @type {string[]} */ names) =>
    setOptions(choice, [
      ...names.map((name) => /** @type {[string, string]} */ ([name, name])),
      [FROM_FILE, "A file…"],
    ]),
  );
  /** @param {import("../types.js").View} view */
  function show({ status: { scenarios }, capabilities }) {
    limit_bytes = capabilities?.max_body_bytes ?? Infinity;
    offer(scenarios.map(({ name }) => name));
    fileRow.hidden = choice.value !== FROM_FILE;
    setText(description, scenarios.find(({ name }) => name === choice.value)?.description ?? "");
  }
  return { form, show };
}

/** @returns {import("../types.js").Panel} */
export function scenarioPanel() {
  const launcher = runForm();
  const progress = element("progress", { "aria-label": "Progress" });
  const progressText = element("p");
  const abort = requestForm([button("Abort scenario", "scenario", "submit")], () => post("/scenario/abort"));
  const playing = element("section", {}, element("h3", {}, "Running"), progressText, progress, abort);
  const lastRun = element("ul", { class: "runs" });
  const ended = element("section", {}, element("h3", {}, "Last run"), lastRun);
  fill(byId("scenario"), playing, element("section", {}, launcher.form), ended);

  const showLast = whenChanged((/** @type {Status["last_run"]} */ run) => fill(lastRun, run && runRow(run)));
  return (view) => {
    const { scenario, last_run } = view.status;
    launcher.show(view);
    showLast(last_run);
    playing.hidden = !scenario || !view.live;
    ended.hidden = !last_run || Boolean(scenario);
    if (!scenario) return;
    progress.value = (scenario.t_s ?? 0) / scenario.duration_s;
    setText(progressText, `${scenario.name}: ${fixed(scenario.t_s ?? 0, 1)} of ${scenario.duration_s} s`);
  };
}
