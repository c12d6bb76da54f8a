import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Daemon, until } from "./daemon.js";
import { Operator, launch } from "./operator.js";

const browser = await launch();
after(() => browser.close());

function newDaemon(t, token) {
  const daemon = new Daemon(token);
  t.after(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    await daemon.close();
  });
  return daemon;
}

async function openTwin(t, screen = "laptop") {
  const daemon = newDaemon(t);
  await daemon.start();
  const operator = await Operator.open(browser, screen, daemon.url);
  await operator.sees("#activity", "Ready to arm");
  return { daemon, operator };
}

for (const screen of ["laptop", "tablet"]) {
  test(`on a ${screen}: arm, move, tune, fault, reset, stop`, async (t) => {
    const { daemon, operator } = await openTwin(t, screen);
    await operator.sees("#plant", "twin");
    await operator.checkpoint("1-idle");

    await operator.arm();
    await operator.sees("#role", "You have control");
    await operator.sees("#recording", "Recording");
    await operator.checkpoint("2-armed");

    // A quarter in from the left and from the top of a table of 0.63 by 0.40 m.
    const isThere = (x_m, y_m) => Math.hypot(x_m + 0.1575, y_m - 0.1) < 0.005;
    await operator.touchTable(0.25, 0.25);
    const { step } = await daemon.reaches("it has a target", ({ step }) => step?.mode === "position");
    assert.ok(isThere(...step.target_m), `the target is ${step.target_m}`);
    await daemon.reaches(
      "the floater arrives",
      ({ signals }) => isThere(signals.true_x_m, signals.true_y_m) && signals.speed_m_s < 0.003,
    );
    await until("the page shows it there", async () =>
      isThere(await operator.reads("x_m"), await operator.reads("y_m")),
    );
    await operator.checkpoint("3-arrived");

    await operator.press("Gains", "tab");
    await operator.sees(".margins", "stable");
    assert.ok(await operator.button("Apply").isDisabled());
    await operator.field("Q x").fill("2000");
    await operator.sees(".margins td:last-child", /\d°/);
    assert.notEqual((await daemon.ask("/status")).gains.lqr.q[0], 2000);
    await operator.checkpoint("4-margins");
    await operator.press("Apply");
    const { gains } = await daemon.reaches("the gain is in use", ({ gains }) => gains.lqr.q[0] === 2000);

    await operator.press("Position PID", "tab");
    await operator.field("kp in 1/s²").fill("500");
    await operator.sees(".margins", "unstable");
    await operator.sees("#gains .reply", /position_pid.*unstable/s);
    assert.ok(await operator.button("Apply").isDisabled());
    await operator.field("kp in 1/s²").press("Enter");
    await operator.checkpoint("5-refused");
    assert.deepEqual((await daemon.ask("/status")).gains.position_pid, gains.position_pid);

    await operator.press("Bench", "tab");
    await operator.field("Failure").selectOption("Silence");
    await operator.field("Device").selectOption("Camera");
    await operator.press("Inject");
    await operator.sees("#state", "Faulted");
    const [fault] = (await daemon.ask("/status")).faults;
    assert.equal(fault.name, "pose_stale");
    await operator.sees("#alerts", fault.cause);
    assert.ok(await operator.button("Arm").isDisabled());
    await operator.checkpoint("6-fault");

    await until("the reset takes", async () => {
      if ((await daemon.ask("/status")).state === "idle") return true;
      await operator
        .button("Reset")
        .click({ timeout: 1000 })
        .catch(() => {});
    });
    await operator.sees("#activity", "Ready to arm");
    await operator.checkpoint("7-reset");

    await operator.arm();
    await operator.press("Stop");
    await daemon.reaches("it has stopped", ({ state }) => state === "idle");
    await operator.sees("#state", "Idle");
    await operator.press("Runs", "tab");
    await operator.sees("#runs li", "fault");
    await operator.checkpoint("8-stopped");
  });
}

test("the keyboard sets a target, a note stays text, and Escape stops from inside a field", async (t) => {
  const { daemon, operator } = await openTwin(t);
  await operator.arm();
  await operator.field("Target x in m").fill("-0.3");
  await operator.press("Go to target");
  await operator.sees("#drive .reply", "off the table");
  await operator.field("Target x in m").fill("0");
  await operator.press("Go to target");
  await operator.sees("#activity", "Position mode");
  for (const key of ["ArrowLeft", "ArrowLeft", "ArrowUp", "Enter"])
    await operator.page.locator("#table").press(key);
  await daemon.reaches("the target has moved", ({ step }) => String(step?.target_m) === "-0.02,0.01");

  const note = '<img src="x"> & <b>bold</b>';
  await operator.press("Log", "tab");
  await operator.field("Note").fill(note);
  await operator.press("Add note");
  await operator.sees(".events", note);
  await operator.checkpoint("note");

  await operator.field("Note").fill("half a thou");
  await operator.field("Note").press("Escape");
  await daemon.reaches("it has stopped", ({ state }) => state === "idle");
});

test("a watcher cannot drive, but can stop, and take control", async (t) => {
  const { daemon, operator } = await openTwin(t);
  await operator.arm();
  const watcher = await Operator.open(browser, "tablet", daemon.url);
  await watcher.sees("#role", "Watching");
  assert.ok(await watcher.button("Go to target").isDisabled());
  await watcher.touchTable(0.4, 0.4);
  await watcher.sees("#notice", "has control");
  await watcher.checkpoint("watching");

  await watcher.press("Emergency stop");
  await operator.sees("#alerts", "Emergency stop");
  await watcher.press("Take control");
  await watcher.confirm("Press again to take it");
  await operator.sees("#role", "Watching");
  await watcher.press("Reset");
  await operator.sees("#state", "Idle");
  await watcher.press("Release");
  await operator.sees("#role", "Control is free");
});

test("a scenario file runs, whatever its encoding, and its report opens", async (t) => {
  const { operator } = await openTwin(t);
  const toml =
    '\ufeffduration_s = 1\r\n[[step]]\r\nmode = "level"\r\n[[check]]\r\nsignal = "speed_m_s"\r\nmax = 0.1\r\n';
  await operator.runFile("my hold.toml", Buffer.from(toml, "utf16le"));
  await operator.sees("#scenario .runs", /my-hold.*pass/);
  await operator.checkpoint("scenario");
  const [report] = await Promise.all([
    operator.page.context().waitForEvent("page"),
    operator.press("report.html", "link"),
  ]);
  await report.getByRole("heading", { name: "my hold" }).waitFor();
});

test("a frozen or absent daemon shows as stale, and the page comes back by itself", async (t) => {
  const { daemon, operator } = await openTwin(t);
  daemon.process.kill("SIGSTOP");
  await operator.sees("#stale", "Stale data");
  await operator.sees("#state", "Unknown");
  assert.ok(Number.isNaN(await operator.reads("x_m")));
  assert.ok(await operator.button("Arm").isDisabled());
  await operator.press("Stop");
  await operator.sees("#alarm", "Stop not confirmed");
  await operator.checkpoint("stale");

  await daemon.killAndRestart();
  await operator.sees("#activity", "Ready to arm");
  assert.ok(await operator.page.locator("#stale").isHidden());
});

test("a token is asked for, or taken from the address", async (t) => {
  const daemon = newDaemon(t, "sixteen-letters-or-more");
  await daemon.start();
  const operator = await Operator.open(browser, "laptop", daemon.url);
  await operator.field("Token").fill("a wrong guess");
  await operator.press("Connect");
  await operator.sees("#token-reply", "did not accept");
  await operator.checkpoint("token");
  await operator.field("Token").fill(daemon.token);
  await operator.press("Connect");
  await operator.arm();

  const guest = await Operator.open(browser, "laptop", `${daemon.url}/#token=${daemon.token}`);
  await guest.sees("#link", "Live");
  assert.equal(guest.page.url(), `${daemon.url}/`);
});
