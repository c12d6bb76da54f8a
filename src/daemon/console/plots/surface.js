// A canvas that is drawn on in CSS pixels and stays crisp on any screen.

/** @typedef {[number, number]} Point */
/** @typedef {"ink" | "soft" | "rule" | "grid" | "panel" | "slab" | "second" | "good" | "bad"} Ink */
/** @typedef {{ width?: number, dash?: number[], alpha?: number }} Stroke */

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

export class Surface {
  width = 0;
  height = 0;
  #ratio = 1;
  /** @type {Map<string, string>} */
  #styles = new Map();

  /** @param {HTMLElement} canvas @param {() => void} redraw Called when the picture is lost or out of date. */
  constructor(canvas, redraw) {
    this.canvas = /** @type {HTMLCanvasElement} */ (canvas);
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
      redraw();
    }).observe(canvas);
    darkScheme.addEventListener("change", () => {
      this.#styles.clear();
      redraw();
    });
  }

  /** Starts a new picture. False if there is no room for one. */
  clear() {
    if (this.width < 60 || this.height < 40) return false;
    this.#ratio = devicePixelRatio;
    const [across, down] = [this.width, this.height].map((size) => Math.round(size * this.#ratio));
    if (this.canvas.width !== across || this.canvas.height !== down) {
      [this.canvas.width, this.canvas.height] = [across, down];
    }
    this.pen.setTransform(this.#ratio, 0, 0, this.#ratio, 0, 0);
    this.pen.clearRect(0, 0, this.width + 1, this.height + 1);
    this.pen.lineJoin = "bevel";
    return true;
  }

  /** A custom property of the style sheet. @param {Ink | "sans"} name */
  style(name) {
    const value = this.#styles.get(name) ?? getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
    this.#styles.set(name, value);
    return value;
  }

  /** The nearest place where a line one CSS pixel wide covers whole device pixels. @param {number} pixel */
  snap(pixel) {
    return Math.round((pixel - 0.5) * this.#ratio) / this.#ratio + 0.5;
  }

  /** @param {Path2D} path @param {Ink} ink @param {Stroke} [stroke] */
  stroke(path, ink, { width = 1, dash = [], alpha = 1 } = {}) {
    Object.assign(this.pen, { strokeStyle: this.style(ink), lineWidth: width, globalAlpha: alpha });
    this.pen.setLineDash(dash);
    this.pen.stroke(path);
  }

  /** @param {Path2D} path @param {Ink} ink */
  fill(path, ink, alpha = 1) {
    Object.assign(this.pen, { fillStyle: this.style(ink), globalAlpha: alpha });
    this.pen.fill(path);
  }

  /** @param {string} text @param {Point} at @param {CanvasTextAlign} [align] @param {Ink} [ink] */
  label(text, [x, y], align = "center", ink = "soft") {
    const font = `11px ${this.style("sans")}`;
    Object.assign(this.pen, { fillStyle: this.style(ink), globalAlpha: 1, font, textAlign: align });
    this.pen.fillText(text, x, y + 4);
  }

  /** @param {Path2D} path @param {() => void} draw */
  within(path, draw) {
    this.pen.save();
    this.pen.clip(path);
    draw();
    this.pen.restore();
  }
}

/** One path through each list of points. @param {...Point[]} runs */
export function lines(...runs) {
  const path = new Path2D();
  for (const run of runs) run.forEach(([x, y], index) => (index ? path.lineTo(x, y) : path.moveTo(x, y)));
  return path;
}

/** @param {Point} centre @param {number} radius */
export function circle([x, y], radius) {
  const path = new Path2D();
  path.arc(x, y, Math.max(radius, 0), 0, 2 * Math.PI);
  return path;
}

/** @param {Point} corner @param {Point} opposite */
export function box([left, top], [right, bottom], radius = 0) {
  const path = new Path2D();
  path.roundRect(left, top, right - left, bottom - top, radius);
  return path;
}

/** Angles run anticlockwise from the x axis, as on the bench. @param {Point} from @param {number} angle_rad @param {number} distance @returns {Point} */
export function toward([x, y], angle_rad, distance) {
  return [x + distance * Math.cos(angle_rad), y - distance * Math.sin(angle_rad)];
}

/** Round values from `low` to `high`, at most about `count` of them. @param {number} low @param {number} high @param {number} count */
export function ticks(low, high, count) {
  const least = (high - low) / Math.max(count, 1);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  const values = Array.from({ length }, (_, index) => (first + index) * step);
  return { values, step, decimals: Math.max(0, -Math.floor(Math.log10(step) + 1e-9)) };
}
