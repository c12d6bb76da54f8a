// Requests to the daemon, under this page's name and token.

const ROOT = "/api/v1";
const TOKEN_KEY = "tiptilt-token";
/** Arming, levelling and swapping the plant each take some seconds. */
const TIMEOUT_MS = 20_000;
/** Going through a day's recording takes minutes. */
export const ANALYSIS_MS = 3_600_000;

/** New with every page load, so that two tabs are never one client. */
export const CLIENT = `console-${crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0").slice(0, 6)}`;

export class Refusal extends Error {
  /** @param {string} code The API's, or `unreachable`. @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** It lasts as long as the tab. @param {string} token */
export function setToken(token) {
  sessionStorage.setItem(TOKEN_KEY, token);
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** Takes `#token=…` out of the address bar, where it could be seen or bookmarked. */
export function adoptTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return;
  setToken(new URLSearchParams(location.hash.slice(1)).get("token") ?? "");
  history.replaceState(null, "", location.pathname);
}

/** For links and the WebSocket, which cannot carry headers. @param {string} path @param {Record<string, string>} [query] */
export function address(path, query = {}) {
  const url = new URL(ROOT + path, location.href);
  const token = sessionStorage.getItem(TOKEN_KEY);
  url.search = new URLSearchParams(token ? { ...query, token } : query).toString();
  return url.href;
}

/** @param {string} path @param {RequestInit} init @param {number} timeout_ms @returns {Promise<unknown>} */
async function request(path, init, timeout_ms) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = new Headers({ "Tiptilt-Client": CLIENT });
  if (token && /[^ -~]/.test(token)) throw new Refusal("unauthorized", "a token is plain ASCII");
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const signal = AbortSignal.timeout(timeout_ms);
  const response = await fetch(ROOT + path, { ...init, headers, signal, cache: "no-store" }).catch(() => {
    throw new Refusal("unreachable", "the daemon did not answer");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const { code = "unreachable", message = `the answer was HTTP ${response.status}` } = answer?.error ?? {};
  throw new Refusal(code, message);
}

/** @param {string} path */
export function get(path, timeout_ms = TIMEOUT_MS) {
  return request(path, {}, timeout_ms);
}

/** @param {string} path @param {object} [body] */
export function post(path, body = {}, timeout_ms = TIMEOUT_MS) {
  return request(path, { method: "POST", body: JSON.stringify(body) }, timeout_ms);
}
