// The other tests rely on each press arriving exactly once, so that is tested here on a page of one button.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Operator, launch } from "./operator.js";

const browser = await launch();
after(() => browser.close());

/** Runs in the page. It counts clicks, and greys the button out for a moment at the first event of that type. */
function greyOutAt(type) {
  const button = document.querySelector("button");
  const greyOut = () => {
    button.disabled = true;
    setTimeout(() => (button.disabled = false), 300);
  };
  button.addEventListener(type, greyOut, { once: true });
  button.addEventListener("click", () => document.querySelector("p").append("pressed;"));
}

for (const screen of ["laptop", "tablet"]) {
  for (const type of ["pointerover", "pointerdown", "pointerup", "click"]) {
    test(`on a ${screen}, a press arrives once though the button is greyed out at ${type}`, async () => {
      const operator = await Operator.open(browser, screen, "data:text/html,<button>Arm</button><p>");
      await operator.page.evaluate(greyOutAt, type);
      await operator.press("Arm");
      await operator.sees("p", "pressed");
      assert.equal(await operator.page.locator("p").textContent(), "pressed;");
      await operator.page.context().close();
    });
  }
}
