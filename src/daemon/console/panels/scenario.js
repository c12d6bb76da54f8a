// Running a built-in scenario or a file, and following it.

import { Refusal, post } from "../api.js";
import { byId, element, fill, setText, whenChanged } from "../dom.js";
import { fixed } from "../format.js";
import { button, folded, labelled, numberField, readNumbers, requestForm, setOptions } from "../forms.js";
import { runRow } from "./runs.js";

/** @typedef {import("../types.js").Status} Status */

const TO_RUN = "control manual unfaulted still";
const FROM_FILE = "/file";
const MAX_FILE_BYTES = 128 * 1024;
const SEED = { key: "seed", label: "Seed" };

/** As the command line would read it: UTF-8, or UTF-16 with a byte order mark. @param {File | undefined} file */
async function readScenario(file) {
  if (!file) throw new Refusal("invalid", "choose a scenario file");
  if (file.size > MAX_FILE_BYTES) throw new Refusal("too_large", `${file.name} is too large for a scenario`);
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
  const form = requestForm(
    [labelled("Scenario", choice), fileRow, description, options, run, why],
    async () => {
      const source =
        choice.value === FROM_FILE ? await readScenario(file.files?.[0]) : { name: choice.value };
      const set = overrides.value
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean);
      return post("/scenario", { ...source, set, ...readNumbers(form, [SEED]) });
    },
  );

  const offer = whenChanged((/** @type {string[]} */ names) =>
    setOptions(choice, [
      ...names.map((name) => /** @type {[string, string]} */ ([name, name])),
      [FROM_FILE, "A file…"],
    ]),
  );
  /** @param {Status["scenarios"]} scenarios */
  function show(scenarios) {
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

  const showLast = whenChanged((/** @type {Status["last_run"]} */ run) =>
    fill(lastRun, run && runRow(run, false)),
  );
  return ({ status: { scenario, scenarios, last_run } }) => {
    launcher.show(scenarios);
    showLast(last_run);
    playing.hidden = !scenario;
    ended.hidden = !last_run || Boolean(scenario);
    if (!scenario) return;
    progress.value = (scenario.t_s ?? 0) / scenario.duration_s;
    setText(progressText, `${scenario.name}: ${fixed(scenario.t_s ?? 0, 1)} of ${scenario.duration_s} s`);
  };
}
