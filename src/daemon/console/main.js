// Joins the daemon's telemetry to the panels.

import { adoptTokenFromAddress } from "./api.js";
import { byId } from "./dom.js";
import { Link } from "./link.js";
import { alertsPanel } from "./panels/alerts.js";
import { benchPanel } from "./panels/bench.js";
import { chartsPanel } from "./panels/charts.js";
import { connectionPanel } from "./panels/connection.js";
import { drivePanel } from "./panels/drive.js";
import { gainsPanel } from "./panels/gains.js";
import { headerPanel } from "./panels/header.js";
import { healthPanel } from "./panels/health.js";
import { logPanel } from "./panels/log.js";
import { runsPanel } from "./panels/runs.js";
import { scenarioPanel } from "./panels/scenario.js";
import { readoutsPanel, tablePanel } from "./panels/stage.js";
import { bindStops } from "./panels/stops.js";
import { applyPermits } from "./permits.js";
import { expireReplies } from "./reply.js";
import { Store } from "./store.js";
import { tabs } from "./tabs.js";

/** Figures that change faster than this cannot be read. */
const READABLE_MS = 150;
/** A slower floater moves about a pixel in that time, and is not worth drawing more often. */
const GLIDING_M_S = 0.005;

adoptTokenFromAddress();
addEventListener("hashchange", adoptTokenFromAddress);
bindStops();

const store = new Store();
const drive = drivePanel();
const link = new Link({
  status(status) {
    store.takeStatus(status);
    expireReplies(status);
  },
  sample(reading) {
    store.takeSample(reading);
    drawSoon();
  },
});
const showConnection = connectionPanel(link);
const showTable = tablePanel(store.history, drive.goTo);
const panels = [
  headerPanel(),
  alertsPanel(),
  readoutsPanel(),
  chartsPanel(store.history),
  healthPanel(),
  drive.show,
  gainsPanel(),
  scenarioPanel(),
  runsPanel(),
  benchPanel(),
  logPanel(),
  applyPermits,
];
const titles = ["Drive", "Gains", "Scenario", "Runs", "Bench", "Log"];
const panes = Object.fromEntries(titles.map((title) => [title, byId(title.toLowerCase())]));
byId("desk").prepend(tabs("Controls", "tabs", panes).list);

let frameRequest = 0;
let read_ms = -Infinity;

function drawSoon() {
  frameRequest ||= requestAnimationFrame(draw);
}

/** @param {number} now_ms */
function draw(now_ms) {
  frameRequest = 0;
  const { status, signals, capabilities } = store;
  const view = status && { status, live: link.live, signals, capabilities };
  const due = now_ms - read_ms >= READABLE_MS;
  if (view && (due || (view.signals.speed_m_s ?? 0) > GLIDING_M_S)) showTable(view);
  if (!due) return;
  read_ms = now_ms;
  showConnection(status);
  if (view) panels.forEach((show) => show(view));
}

// Silence must be drawn too.
setInterval(drawSoon, 2 * READABLE_MS);
void link.run();
