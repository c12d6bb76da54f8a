// The console on `--plant hardware`, with `tiptilt emulate` behind the ports.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Cable } from "./cable.js";
import { Daemon } from "./daemon.js";
import { Operator, launch } from "./operator.js";

const [browser, daemon] = [await launch(), new Daemon()];
const emulator = await daemon.emulate(["--stdin", "--set", "twin.load_cell.bias_n=0.01"]);
await daemon.start(["--bench", "emulated/bench.toml", "--plant", "hardware"]);
const cable = await Cable.to(daemon.url);
const operator = await Operator.open(browser, "laptop", cable.url);
after(async () => {
  await browser.close();
  cable.close();
  await daemon.close();
});

async function tare() {
  await operator.press("Tare load cell");
  await operator.sees("#bench dl", /Tare in force0\.0(09|10)\d N/);
}

test("a day on hardware: tare, a scenario, a fault, a restart and a cut connection", async () => {
  await operator.sees(".banner", "Commands move the real table");
  await operator.press("Bench", "tab");
  assert.ok(await operator.button("Inject").isHidden());
  await tare();

  const toml =
    "duration_s = 1\n[[step]]\nmode = 'level'\n[[check]]\nsignal = 'tension_n'\nstat = 'mean'\nmax = 0.005";
  await operator.runFile("zero.toml", Buffer.from(toml));
  await operator.sees("#scenario .runs", /zero-hardware.*pass/);

  await operator.arm();
  await operator.sees(".readouts .shadow", /From twin\s*\d/);
  await operator.checkpoint("hardware");
  emulator.stdin.write("hang 300\n");
  await operator.sees("#alerts", "Over tension");
  await operator.sees("#state", "Faulted");
  await operator.press("Reset the fault");
  await operator.sees("#notice", "over_tension stays latched");
  emulator.stdin.write("hang 0\n");

  await daemon.killAndRestart();
  await operator.sees("#alerts", /The daemon restarted.*the tare/);
  await operator.sees("#alerts", "Over tension");
  await operator.seesNo("#notice");
  assert.ok(await operator.button("Arm").isDisabled());
  await operator.checkpoint("hardware-restarted");
  await operator.press("Reset the fault");
  await operator.sees("#activity", "Ready to arm");
  await operator.press("Bench", "tab");
  await tare();
  await operator.sees("#activity", "Ready to arm");
  await operator.seesNo("#alerts li");

  await operator.arm();
  await operator.press("Drive", "tab");
  await operator.press("Go to target");
  await operator.sees("#activity", "Position mode");
  cable.cut();
  // Chromium would otherwise send it again once the cable is mended.
  await operator.page.route("**/stop", (route) => route.abort());
  await operator.press("Stop");
  await operator.sees("#stale", "Stale data");
  await operator.sees("#alarm", "Stop not confirmed");
  assert.ok(Number.isNaN(await operator.reads("x_m")));
  await operator.checkpoint("hardware-cut");

  // The stop was lost, so its alarm outlasts the cut.
  cable.mend();
  await operator.sees("#state", "Running");
  await operator.sees("#alarm", "Stop not confirmed");
  await daemon.command("/stop");
  await operator.seesNo("#alarm");
  await operator.sees("#state", "Idle");
});

test("a double click does not switch to hardware", async () => {
  await operator.press("Bench", "tab");
  await operator.field("Plant").selectOption("Twin");
  await operator.press("Switch or restart");
  await operator.sees("#plant", "twin");
  await operator.field("Plant").selectOption("Hardware");
  await operator.button("Switch or restart").dblclick();
  await operator.sees("#bench button", "Real table? Again");
  const { plant, pending } = await daemon.ask("/status");
  assert.deepEqual([plant, pending], ["twin", []]);
  await operator.confirm("Real table? Again");
  await operator.sees("#plant", "hardware");
});
