// One of several panes at a time, by pointer or arrow keys.

import { element } from "./dom.js";

/**
 * @param {string} label
 * @param {"tabs" | "segments"} look
 * @param {Record<string, HTMLElement>} panes By title.
 * @param {(title: string) => void} [opened]
 */
export function tabs(label, look, panes, opened) {
  const titles = Object.keys(panes);
  const buttons = titles.map((title) => element("button", { type: "button", role: "tab" }, title));

  /** @param {string} chosen */
  function select(chosen) {
    titles.forEach((title, index) => {
      buttons[index].ariaSelected = String(title === chosen);
      buttons[index].tabIndex = title === chosen ? 0 : -1;
      panes[title].hidden = title !== chosen;
    });
  }

  /** @param {number} index */
  function open(index) {
    select(titles[index]);
    buttons[index].focus();
    opened?.(titles[index]);
  }

  buttons.forEach((button, index) => {
    Object.assign(panes[titles[index]], { role: "tabpanel", ariaLabel: titles[index] });
    button.addEventListener("click", () => open(index));
    button.addEventListener("keydown", ({ key }) => {
      const offered = buttons.filter(({ hidden }) => !hidden);
      const step = { ArrowRight: 1, ArrowLeft: offered.length - 1 }[key];
      if (step) open(buttons.indexOf(offered[(offered.indexOf(button) + step) % offered.length]));
    });
  });

  /** @param {string} title @param {boolean} isOffered */
  function offer(title, isOffered) {
    buttons[titles.indexOf(title)].hidden = !isOffered;
    if (!isOffered && !panes[title].hidden) select(titles[0]);
  }

  select(titles[0]);
  return {
    list: element("div", { class: look, role: "tablist", "aria-label": label }, ...buttons),
    select,
    offer,
  };
}
