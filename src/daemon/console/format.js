// Numbers and names, as an operator reads them.

export const NO_VALUE = "—";

/** With a true minus sign, and never "−0.0". @param {number | null | undefined} value @param {number} decimals */
export function fixed(value, decimals) {
  if (value == null || !Number.isFinite(value)) return NO_VALUE;
  const digits = Math.abs(value).toFixed(decimals);
  return value < 0 && Number(digits) > 0 ? `−${digits}` : digits;
}

/** @param {number | null | undefined} value @param {number} factor */
export function scaled(value, factor) {
  return value == null ? null : value * factor;
}

/** @param {number} value */
export function significant(value) {
  return Number(value.toPrecision(4));
}

/** As m:ss, or h:mm:ss. @param {number | null | undefined} time_s */
export function duration(time_s) {
  if (time_s == null) return NO_VALUE;
  const whole_s = Math.floor(time_s);
  const padded = (/** @type {number} */ count) => String(Math.floor(count) % 60).padStart(2, "0");
  return whole_s < 3600
    ? `${Math.floor(whole_s / 60)}:${padded(whole_s)}`
    : `${Math.floor(whole_s / 3600)}:${padded(whole_s / 60)}:${padded(whole_s)}`;
}

/** "load_cell" as "Load cell". @param {string} name */
export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** In the browser's time zone. @param {Date} time */
export function timeOfDay(time) {
  return time.toTimeString().slice(0, 8);
}

/** Swedish usage is that of ISO 8601. @param {Date} time */
export function dateAndTime(time) {
  return `${time.toLocaleDateString("sv")} ${timeOfDay(time)}`;
}

/** @param {number | null | undefined} time_s */
export function milliseconds(time_s) {
  return time_s == null ? NO_VALUE : `${fixed(time_s * 1000, time_s < 0.01 ? 2 : 0)} ms`;
}
