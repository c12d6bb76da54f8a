// The external controller, orbits, payloads and comparisons. These tests share one daemon and one page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, beforeEach, test } from "node:test";
import { Daemon, until } from "./daemon.js";
import { Operator, launch } from "./operator.js";

const LAW = join(import.meta.dirname, "../examples/pd.py");
const [browser, daemon] = [await launch(), new Daemon()];
await daemon.start(["--controller", `python3 '${LAW}'`, "--set", "controller.deadline_s=1"]);
const operator = await Operator.open(browser, "laptop", daemon.url);

beforeEach(async () => {
  await daemon.startAfresh();
  await operator.sees("#activity", "Ready to arm");
});
after(async () => {
  await browser.close();
  await daemon.close();
});

async function runScenario(name, toml, set = []) {
  await daemon.command("/scenario", { name, toml, set });
  const { last_run } = await daemon.reaches("it has ended", ({ recording }) => !recording);
  return last_run.name;
}

test("the external controller is handed the floater, shows what it logs, and hands it back", async () => {
  await operator.press("External", "tab");
  await operator.arm();
  await operator.sees("#drive dl", "Stateready");
  await operator.field("Target x in m").fill("-0.05");
  await operator.press("Hand over");
  await operator.sees("#activity", "External mode");
  await operator.sees("#drive dl", /in command.*Delay[\d.]+ ms.*law_distance_m0\.0\d/);
  await operator.sees("#devices", /Controller[\d.]+ ms/);

  await operator.field("Chart 2").selectOption("law_distance_m");
  await operator.sees("#charts output", /^0\.0\d+ m$/);
  await until(
    "its trace is drawn",
    async () => (await operator.inkOn("#charts figure:nth-child(2) canvas", "ink")) > 10,
  );
  await operator.touchTable(0.45, 0.4);
  const { step } = await daemon.reaches("it has a new target", ({ step }) => step.target_m[1] > 0);
  assert.equal(step.mode, "external");
  await operator.checkpoint("external");

  await operator.press("Take back and hold");
  await operator.sees("#activity", "Position mode");
  await operator.sees("#drive dl", "Stateready");
});

test("the ideal orbit is drawn while the floater is left to one", async () => {
  const idealInk = () => operator.inkOn("#table", "good");
  assert.equal(await idealInk(), 0);
  await daemon.command("/arm");
  await daemon.command("/step", { mode: "orbit", mean_motion_rad_s: 0.2, origin_m: [0.1, 0] });
  await operator.sees(".readouts .ideal", /From ideal\s*\d/);
  await until("its path is drawn", idealInk);
  await operator.checkpoint("orbit");
});

test("two runs, or one and its twin, are compared, and the report opens", async () => {
  const toml = "duration_s = 1\n[[step]]\nmode = 'position'\ntarget_m = [-0.02, 0]";
  const near = await runScenario("near", toml);
  const far = await runScenario("far", toml, ["step[0].target_m=[0, 0.08]"]);
  await operator.press("Runs", "tab");
  await operator.field("Run").selectOption(near);
  await operator.field("Against").selectOption(far);
  await operator.press("Compare");
  await operator.sees(".comparison", `fail ${far} against ${near}`);
  await operator.checkpoint("compared");

  await operator.field("Against").selectOption("Its twin");
  await operator.seesNo(".comparison");
  await operator.press("Compare");
  await operator.sees(".comparison", `pass The twin against ${near}`);
  const [report] = await Promise.all([
    operator.page.context().waitForEvent("page"),
    operator.press("Open the report", "link"),
  ]);
  await report.getByText(near).first().waitFor();
  await report.close();
  await operator.sees("#runs .runs", "compare-twin.html");
});

test("a scenario's dock and further bodies are drawn, and go with it", async () => {
  const toml = `duration_s = 60
    tether.attached = false
    floater.probe = { length_m = 0.06, tip_radius_m = 0.003 }
    dock = { apex_m = [0.2, 0], heading_deg = 0, half_angle_deg = 30, half_width_m = 0.025 }
    body = [{ name = "debris", mass_kg = 0.5, diameter_m = 0.065, position_m = [-0.15, 0.1] }]
    link = [{ between = ["floater", "debris"], length_m = 0.25 }]`;
  // The right wall of the dock, and the inside of the body, on a table of 0.63 by 0.40 m.
  const places = [
    [0.5 + 0.178 / 0.63, 0.5 + 0.0125 / 0.4],
    [0.5 - 0.15 / 0.63, 0.5 - 0.12 / 0.4],
  ];
  const painted = async () => String(await Promise.all(places.map((place) => operator.isPainted(...place))));
  assert.equal(await painted(), "false,false");
  await daemon.command("/scenario", { name: "payloads", toml });
  await until("both are drawn", async () => (await painted()) === "true,true");
  await operator.checkpoint("payloads");
  await daemon.command("/stop");
  await until("both are gone", async () => (await painted()) === "false,false");
});
