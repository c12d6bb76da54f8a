// What the console shows is true now. These tests share one daemon and one page.

import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, beforeEach, test } from "node:test";
import { Daemon, until } from "./daemon.js";
import { Operator, launch } from "./operator.js";

const [browser, daemon] = [await launch(), new Daemon()];
await daemon.start(["--set", "twin.load_cell.bias_n=0.002"]);
const operator = await Operator.open(browser, "small-tablet", daemon.url);

beforeEach(async () => {
  await daemon.startAfresh();
  await operator.page.reload();
  await operator.sees("#activity", "Ready to arm");
});
afterEach(async () => {
  await operator.page.unrouteAll();
  assert.deepEqual(operator.mishaps, []);
});
after(async () => {
  await browser.close();
  await daemon.close();
});

/** Does as a script would, and hands control back. */
async function asScript(...requests) {
  await daemon.command("/control", { force: true });
  for (const [path, body] of requests) await daemon.command(path, body);
  await daemon.command("/control/release");
}

async function haltOnATilt() {
  await operator.arm();
  await operator.press("Drive", "tab");
  await operator.press("Tilt", "tab");
  await operator.field("Pitch in °").fill("-0.05");
  await operator.press("Tilt the table");
  await daemon.reaches("it is tilted", ({ signals }) => signals.pitch_deg < -0.049);
  await operator.press("Emergency stop");
  await operator.sees("#state", "Faulted");
}

async function tare() {
  await operator.press("Bench", "tab");
  await operator.press("Tare load cell");
  await operator.sees("#bench dl", /Tare in force0\.00\d\d N/);
}

async function applyGain(loop, field, value) {
  await operator.press("Gains", "tab");
  await operator.press(loop, "tab");
  await operator.sees(".margins", "stable");
  await operator.field(field).fill(value);
  await operator.press("Apply");
  await operator.sees("#gains .hint", "In use: chosen gains");
}

const valueIs = (field, value) =>
  until(`${field} is "${value}"`, async () => (await operator.field(field).inputValue()) === value);

test("Bench shows the live tilt, and not the reply to an earlier levelling", async () => {
  await operator.press("Bench", "tab");
  await Promise.all([operator.page.waitForResponse("**/level"), operator.press("Stop and level")]);
  await operator.sees("#bench dl", "Legslevel");
  await haltOnATilt();
  await operator.press("Bench", "tab");
  await operator.sees("#bench dl", "tilted by 0.05°");
  await operator.seesNo("#bench", "report level");
});

test("an emergency stop's card has what to press, and after the reset a card levels the table", async () => {
  await haltOnATilt();
  await operator.sees("#alerts", "Release the wired emergency stop");
  await operator.seesNo("#alerts", "tiptilt");
  assert.ok(await operator.button("Level the table").isDisabled());
  await operator.checkpoint("halted");
  await operator.press("Reset the fault");
  await operator.sees("#activity", "Not level");
  await operator.sees("#alerts", /not level.*0\.05°/);
  await operator.checkpoint("not-level");
  await operator.press("Level the table");
  await operator.seesNo("#alerts", "not level");
  assert.equal((await daemon.ask("/status")).level, true);
});

test("a refusal stays while nothing changes, and goes with a change or a success", async () => {
  await operator.arm();
  const refused = async () => {
    await operator.press("Go to target");
    await operator.sees("#drive .reply", "off the table");
  };
  await operator.field("Target x in m").fill("-0.3");
  await refused();
  const { clock_s } = await daemon.ask("/status");
  await daemon.reaches("some statuses have been sent", (status) => status.clock_s > clock_s + 0.6);
  await operator.sees("#drive .reply", "off the table");
  await operator.press("Move spool");
  await operator.seesNo("#drive .reply");
  await refused();
  await daemon.command("/stop");
  await operator.seesNo("#drive .reply");
});

test("a new twin or a new daemon announces lost gains and a lost tare, and ends old warnings", async () => {
  await tare();
  await applyGain("LQR", "Q x", "2000");
  await operator.press("Bench", "tab");
  await operator.press("Switch or restart");
  await operator.sees("#alerts", /started afresh.*the tare \(0\.00.*LQR gains \(q 2000/);
  await operator.sees("#bench dl", "Tare in forcenone");
  await tare();
  await operator.seesNo("#alerts", "the tare");
  await operator.press("Understood");
  await operator.seesNo("#alerts li");

  const toml = "duration_s = 0.1\n[[check]]\nsignal = 'x_m'\nmax = 1\nfrom_s = 5";
  await asScript(["/scenario", { name: "late", toml }]);
  await operator.sees("#alerts", /The last run warned.*after the run's end/);
  await operator.press("Reset");
  await operator.seesNo("#alerts li");

  await applyGain("LQR", "Q x", "2100");
  daemon.process.kill("SIGSTOP");
  await operator.press("Emergency stop");
  await operator.sees("#alarm", "Stop not confirmed");
  await daemon.killAndRestart();
  await operator.sees("#alerts", /The daemon restarted.*the tare.*q 2100/);
  await operator.seesNo("#alarm");
  await operator.sees("#gains .hint", "designed");
  await operator.seesNo("#gains", "Applied");
});

test("Designed changes only its own loop", async () => {
  await operator.arm();
  await applyGain("LQR", "Q x", "2000");
  await operator.press("Designed");
  await valueIs("Q x", "3200");
  await applyGain("Position PID", "kp in 1/s²", "1.5");
  await operator.press("LQR", "tab");
  await operator.press("Apply");
  const { gains } = await daemon.reaches("the LQR is designed", ({ gains }) => gains.lqr.q[0] === 3200);
  assert.deepEqual([gains.chosen, gains.position_pid.kp], [["position_pid"], 1.5]);
});

test("a double click does not take control", async () => {
  await daemon.command("/control");
  await operator.button("Take control").dblclick();
  await operator.sees("#take", "Press again");
  assert.equal((await daemon.ask("/status")).control.client, "script");
  await operator.confirm("Press again to take it");
  await operator.sees("#role", "You have control");
});

test("values in a folded row are flagged", async () => {
  await operator.unfold("Ramp, sine or chirp");
  await operator.field("Amplitude x in m").fill("0.02");
  await operator.field("Frequency in Hz").fill("0.2");
  await operator.unfold("Ramp, sine or chirp");
  await operator.sees("#drive summary", "Also sent: Amplitude 0.02, 0 · Frequency 0.2");
  await operator.checkpoint("folded");
  await operator.press("Scenario", "tab");
  await operator.unfold("Seed and overrides");
  await operator.field("Overrides").fill("duration_s=1");
  await operator.unfold("Seed and overrides");
  await operator.sees("#scenario summary", "Also sent: Overrides duration_s=1");
});

test("the length follows the spool, and turns to dashes when that is silent", async () => {
  await asScript(["/arm"], ["/step", { length_m: 1.162, spool_speed_m_s: 0.01 }]);
  await valueIs("Free length in m", "1.162");
  await asScript(["/inject", { kind: "silence", device: "spool" }]);
  await operator.sees('[data-signal="length_m"]', "—");
  await valueIs("Free length in m", "");
});

test("an injected failure shows until it is ended, and arming shows while it waits", async () => {
  await operator.press("Bench", "tab");
  const { failures } = await daemon.ask("/capabilities");
  await until(
    "every kind is offered",
    async () => (await operator.field("Failure").locator("option").count()) === failures.length,
  );
  await operator.field("Failure").selectOption("Silence");
  await operator.field("Device").selectOption("Camera");
  await operator.field("Duration in s").fill("");
  await operator.press("Inject");
  await operator.sees("#alerts", /silence on camera.*until it is ended/);
  await operator.sees("#activity", "Not ready to arm");
  await operator.press("Arm");
  await operator.sees(".state", /Arming.*Waiting for the camera/);
  await operator.checkpoint("arming");
  await daemon.command("/stop");
  await operator.press("End it");
  await operator.sees("#activity", "Ready to arm");
  await operator.seesNo("#alerts li, #notice");
});

test("Runs is live and in order of time, gives reasons, recovers a cut run, and names its downloads", async () => {
  const toml = "duration_s = 0.1\n[[check]]\nsignal = 'length_m'\nmax = 1";
  await operator.press("Runs", "tab");
  await asScript(["/scenario", { name: "too-long", toml }]);
  const { last_run } = await daemon.reaches("it has ended", ({ recording }) => !recording);
  const runs = join(daemon.folder, "runs");
  cpSync(join(runs, last_run.name), join(runs, "zz-older"), { recursive: true });
  await operator.sees("#runs .runs li", /zz-older.*fail.*length_m/);

  await operator.arm();
  const { recording } = await daemon.reaches("some of it is on disk", ({ signals }) => signals.t_s > 1);
  await operator.sees("#runs .runs li:first-child", new RegExp(`${recording}recording`));
  await daemon.killAndRestart();
  await operator.sees("#runs .runs li:first-child", /cut.*without a verdict/);
  await operator.checkpoint("cut-run");
  await operator.press("Recover");
  await operator.sees("#runs .runs li:first-child", /aborted.*report\.html/);
  assert.ok(existsSync(join(runs, recording, "summary.json")));

  const link = operator.page.getByRole("link", { name: "run.mcap" }).first();
  const [download] = await Promise.all([operator.page.waitForEvent("download"), link.click()]);
  assert.equal(download.suggestedFilename(), `${recording}.mcap`);
});

test("Log has the tare, the swap and the notes after a reload", async () => {
  await asScript(["/tare"], ["/plant", { plant: "twin" }], ["/arm"], ["/note", { text: "batch 3" }]);
  await operator.page.reload();
  await operator.press("Log", "tab");
  await operator.sees(".events", /batch 3.*the tare is gone.*the plant is now the twin.*tared: 0\.00/);
  await operator.checkpoint("log");
});

test("what is typed while a note is on its way is kept, and so is a refused note", async () => {
  await operator.arm();
  await operator.press("Log", "tab");
  let held;
  await operator.page.route("**/note", (route) => (held = route));
  await operator.field("Note").fill("first");
  await operator.field("Note").press("Enter");
  await operator.page.keyboard.type("second");
  await (await until("the note is on its way", () => held)).continue();
  await operator.sees(".events", "first");
  await operator.seesNo("#log form[aria-busy]");
  await valueIs("Note", "second");
  await operator.page.route("**/note", (route) => route.abort());
  await operator.field("Note").press("Enter");
  await operator.sees("#log .reply", "Not confirmed");
  await valueIs("Note", "second");
});

test("an upload has the daemon's own limit", async () => {
  const upload = (bytes) =>
    operator.runFile("large.toml", Buffer.from("duration_s = 0.1\n#".padEnd(bytes, "x")));
  await upload(90_000);
  await operator.sees("#scenario .reply", "88 KiB, and the daemon takes at most 64 KiB");
  await upload(65_000);
  await operator.sees("#scenario .runs", /large.*pass/);
});

test("from 768 to 1024 pixels wide, words and cards are whole", async () => {
  await haltOnATilt();
  await asScript(["/inject", { kind: "offset", device: "load_cell", amount: 0.001 }]);
  await operator.sees("#alerts", "Injected");
  for (const [take, role] of [
    [() => daemon.command("/control"), "Watching"],
    [
      () => operator.press("Take control").then(() => operator.confirm("Press again to take it")),
      "You have control",
    ],
  ]) {
    await take();
    await operator.sees("#role", role);
    for (const [width, height] of [
      [768, 1024],
      [820, 1180],
      [960, 720],
      [1024, 768],
      [1024, 1366],
    ]) {
      await operator.page.setViewportSize({ width, height });
      assert.deepEqual(await operator.clippedText(), [], `at ${width} by ${height}`);
      await operator.photograph(`${role}-${width}-by-${height}`);
    }
  }
});
