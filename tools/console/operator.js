// The console in Chromium, used as a person would: by labels, pointer and keys.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { chromium } from "playwright-core";
import { PATIENCE_MS, until } from "./daemon.js";

export const SCREENS = {
  laptop: { viewport: { width: 1440, height: 900 }, colorScheme: "dark" },
  tablet: {
    viewport: { width: 820, height: 1180 },
    colorScheme: "light",
    hasTouch: true,
    deviceScaleFactor: 2,
  },
  "small-tablet": { viewport: { width: 768, height: 1024 }, colorScheme: "light", hasTouch: true },
};
/** As long as a person takes over a short question. */
const READING_MS = 800;
const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map(
  (part) => `--disable-${part}`,
);

export function launch() {
  const candidates = process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  assert.ok(executablePath, "no Chromium on the PATH; install it, or set CHROMIUM to its path");
  return chromium.launch({ executablePath, args: QUIET });
}

/** Runs in the page. The result's `outcome` becomes "arrived", or "lost" if the button is greyed out first. */
function watchNextPress() {
  const press = {};
  const onNext = (type, listener) => addEventListener(type, listener, { capture: true, once: true });
  onNext("click", () => (press.outcome = "arrived"));
  onNext("pointerdown", ({ target }) => {
    const check = () => target.closest(":disabled") && (press.outcome ??= "lost");
    check();
    new MutationObserver(check).observe(target.closest("button") ?? target, { attributes: true });
  });
  return press;
}

export class Operator {
  /** Script errors, breaches of the page's security policy, and requests to anywhere but the daemon. */
  mishaps = [];

  static async open(browser, screen, url) {
    const operator = new Operator();
    const context = await browser.newContext(SCREENS[screen]);
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    Object.assign(operator, { screen, page });
    const note = (mishap) => operator.mishaps.push(mishap);
    page.on("pageerror", (error) => note(error.stack));
    page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && note(message.text()));
    page.on("request", (request) => new URL(request.url()).host !== new URL(url).host && note(request.url()));
    await page.goto(url);
    return operator;
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  field(label) {
    return this.page
      .getByLabel(label, { exact: true })
      .and(this.page.locator("input, select, textarea"))
      .filter({ visible: true });
  }

  /**
   * Presses a control once. The page lags the daemon, so a late status can grey a button out just after
   * Playwright has found it enabled. Such a press does nothing, and is repeated.
   */
  async press(name, role = "button") {
    await until(`"${name}" stays enabled while it is pressed`, async () => {
      const press = await this.page.evaluateHandle(watchNextPress);
      await this.#touch(this.page.getByRole(role, { name, exact: true }));
      const outcome = () => press.evaluate(({ outcome }) => outcome);
      return (await until(`"${name}" is clicked or greyed out`, outcome)) === "arrived";
    });
  }

  #touch(target, options) {
    return SCREENS[this.screen].hasTouch ? target.tap(options) : target.click(options);
  }

  async sees(selector, hasText) {
    try {
      await this.page.locator(selector).filter({ hasText, visible: true }).first().waitFor();
    } catch (cause) {
      const shown = await this.page.locator(`${selector}, .state, #alerts, .reply:visible`).allInnerTexts();
      throw new Error(`${selector} never showed ${hasText}. The page says: ${shown.join(" | ")}`, { cause });
    }
  }

  async seesNo(selector, hasText) {
    const shown = this.page.locator(selector).filter({ hasText, visible: true });
    try {
      await shown.first().waitFor({ state: "detached" });
    } catch (cause) {
      throw new Error(`${selector} still shows: ${(await shown.allInnerTexts()).join(" | ")}`, { cause });
    }
  }

  /** Reads the question on a button, and presses it again. */
  async confirm(question) {
    await this.button(question).waitFor();
    await pause(READING_MS);
    await this.press(question);
  }

  async arm() {
    await this.press("Arm");
    await this.sees("#state", /Armed|Running/);
  }

  async runFile(name, buffer) {
    await this.press("Scenario", "tab");
    await this.field("Scenario").selectOption("A file…");
    await this.field("File").setInputFiles({ name, mimeType: "text/plain", buffer });
    await this.press("Run scenario");
  }

  unfold(title) {
    return this.#touch(this.page.locator("summary").filter({ hasText: title, visible: true }));
  }

  /** The number of a canvas's pixels that have one of the style sheet's inks. */
  inkOn(selector, ink) {
    return this.page.locator(selector).evaluate((canvas, ink) => {
      const hex = getComputedStyle(canvas).getPropertyValue(`--${ink}`).trim();
      const colour = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      let count = 0;
      for (let at = 0; at < data.length; at += 4)
        count += data[at + 3] > 128 && colour.every((value, part) => Math.abs(data[at + part] - value) < 4);
      return count;
    }, ink);
  }

  /** Text that its own box, or one around it, cuts off. The tabs' panes scroll, and are left out. */
  clippedText() {
    return this.page.evaluate(() => {
      const clipped = [];
      const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        const { parentElement: parent, data } = walker.currentNode;
        if (!data.trim() || !parent.checkVisibility({ visibilityProperty: true })) continue;
        const range = document.createRange();
        range.selectNode(walker.currentNode);
        const text = range.getBoundingClientRect();
        const scrolls = parent.closest(".pane, #health");
        for (let node = parent; node && text.width; node = node.parentElement) {
          if (getComputedStyle(node).overflow === "visible" && !node.matches("button, figure, .bar, body"))
            continue;
          const box = node.getBoundingClientRect();
          const spills = Math.max(
            box.left - text.left,
            text.right - box.right,
            scrolls ? 0 : text.bottom - box.bottom,
          );
          if (spills > 1) clipped.push(data);
        }
      }
      return clipped;
    });
  }

  async reads(signal) {
    return Number((await this.page.locator(`[data-signal="${signal}"]`).textContent()).replace("−", "-"));
  }

  /** Finds the table by its painted pixels, and gives the point at shares of its width from the left and height from the top. */
  #onTable(across, down) {
    return this.page.locator("#table-still").evaluate(
      (canvas, [across, down]) => {
        const { width, height } = canvas;
        const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
        const span = (length, index) => {
          const solid = (at) => [0, 1, 2, 3, 4].every((step) => data[4 * index(at + step) + 3] === 255);
          const places = Array.from({ length }, (_, at) => at).filter(solid);
          return [places[0], places.at(-1) + 5];
        };
        const [left, right] = span(width, (x) => (height >> 1) * width + x);
        const [top, bottom] = span(height, (y) => y * width + (width >> 1));
        return {
          x: (left + across * (right - left)) / devicePixelRatio,
          y: (top + down * (bottom - top)) / devicePixelRatio,
        };
      },
      [across, down],
    );
  }

  async touchTable(across, down) {
    await this.#touch(this.page.locator("#table"), { position: await this.#onTable(across, down) });
  }

  /** Whether anything that can move is drawn within a few pixels of there. */
  async isPainted(across, down) {
    const { x, y } = await this.#onTable(across, down);
    const hasInk = (canvas, [x, y]) =>
      canvas
        .getContext("2d")
        .getImageData(x * devicePixelRatio - 5, y * devicePixelRatio - 5, 10, 10)
        .data.some(Boolean);
    return this.page.locator("#table").evaluate(hasInk, [x, y]);
  }

  /** Only with SCREENSHOTS set to a folder. */
  async photograph(stage) {
    if (process.env.SCREENSHOTS)
      await this.page.screenshot({ path: join(process.env.SCREENSHOTS, `${this.screen}-${stage}.png`) });
  }

  /** What must hold at every stage. */
  async checkpoint(stage) {
    await this.photograph(stage);
    const layout = await this.page.locator("#stop").evaluate((stop) => {
      const { x, y, width, height } = stop.getBoundingClientRect();
      return {
        stopInReach:
          !stop.disabled && stop.contains(document.elementFromPoint(x + width / 2, y + height / 2)),
        fitsScreen:
          document.documentElement.scrollWidth <= innerWidth &&
          document.documentElement.scrollHeight <= innerHeight,
      };
    });
    assert.deepEqual(
      { ...layout, clipped: await this.clippedText(), mishaps: this.mishaps },
      { stopInReach: true, fitsScreen: true, clipped: [], mishaps: [] },
      stage,
    );
  }
}
