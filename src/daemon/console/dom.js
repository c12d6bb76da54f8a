// Building and updating elements. Strings only ever become text nodes.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  fill(node, ...children);
  return node;
}

/** @param {Element} node @param {...Child} children */
export function fill(node, ...children) {
  node.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/** @param {string} id */
export function byId(id) {
  const node = document.getElementById(id);
  if (!node) throw new Error(`the page has no #${id}`);
  return node;
}

/** Leaves unchanged text alone, which spares layout and screen readers. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @param {HTMLElement} node @param {string} key @param {string} value */
export function setData(node, key, value) {
  if (node.dataset[key] !== value) node.dataset[key] = value;
}

/**
 * Wraps `render` so that it runs only when its value differs from the last, keeping focus and selections.
 * @template Value
 * @param {(value: Value) => void} render
 * @returns {(value: Value) => void}
 */
export function whenChanged(render) {
  /** @type {string | null} */
  let shown = null;
  return (value) => {
    const key = JSON.stringify(value);
    if (key === shown) return;
    shown = key;
    render(value);
  };
}

/** Sets the `commands` in the server's messages as code. @param {string} text @returns {Child[]} */
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
}

/** A list of labelled figures that change often. */
export function figures() {
  const node = element("dl");
  const showLabels = whenChanged((/** @type {string[]} */ labels) =>
    fill(node, ...labels.map((label) => element("div", {}, element("dt", {}, label), element("dd")))),
  );
  /** @param {string[][]} rows Each a label and its figure. */
  function show(rows) {
    showLabels(rows.map(([label]) => label));
    node.querySelectorAll("dd").forEach((figure, index) => setText(figure, rows[index][1]));
  }
  return { node, show };
}
