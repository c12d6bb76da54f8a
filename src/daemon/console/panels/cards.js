// A list of cards, each with the buttons that deal with it.

import { post } from "../api.js";
import { element, fill, prose, setText, whenChanged } from "../dom.js";
import { button } from "../forms.js";
import { notice } from "./notice.js";

/** A request, or with `run` something that stays in the page. @typedef {{ label: string, needs: string, path?: string, body?: object, run?: () => void }} Action */
/** @typedef {{ title: string, text: string, tone?: "fault" | "caution", actions?: Action[] }} Card */

const SHELL_HINT = "Commands are for a shell on the bench's computer, with the daemon ended.";

/** @param {Action} action */
function actionButton({ label, needs, path = "", body, run }) {
  const node = button(label, needs);
  node.addEventListener("click", run ?? (() => notice.of(() => post(path, body))));
  return node;
}

/** Its text can change while a finger is on one of its buttons. @param {Card} card */
function cardView({ title, tone = "caution" }) {
  const [text, hint] = [element("p"), element("p", { class: "hint" })];
  const actions = element("div", { class: "actions" });
  const node = element("li", { class: `callout ${tone}` }, element("strong", {}, title), text, hint, actions);
  const showText = whenChanged((/** @type {string} */ words) => {
    fill(text, ...prose(words));
    setText(hint, words.includes("`tiptilt ") ? SHELL_HINT : "");
  });
  const showActions = whenChanged((/** @type {Action[]} */ all) => fill(actions, ...all.map(actionButton)));
  /** @param {Card} card */
  function show(card) {
    showText(card.text);
    showActions(card.actions ?? []);
  }
  return { node, show };
}

/** @param {HTMLElement} list @returns {(cards: Card[]) => void} */
export function cardList(list) {
  /** @type {ReturnType<typeof cardView>[]} */
  let views = [];
  let titles = "";
  return (cards) => {
    const wanted = cards.map(({ title }) => title).join("\n");
    if (wanted !== titles) {
      [views, titles] = [cards.map(cardView), wanted];
      fill(list, ...views.map(({ node }) => node));
    }
    cards.forEach((card, index) => views[index].show(card));
  };
}
