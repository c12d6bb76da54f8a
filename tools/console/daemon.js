// A real daemon for the tests: its own folder, and a free loopback port.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

const BINARY = resolve(process.env.TIPTILT_BIN ?? join(import.meta.dirname, "../../target/debug/tiptilt"));
export const PATIENCE_MS = 30_000;
/** A browser on the same small machine must not starve the loop into a fault. */
const BUSY_MACHINE = ["twin.segments=5", "limits.missed_share=0.9"].flatMap((setting) => ["--set", setting]);

/** Resolves to the first truthy value of `probe`. */
export async function until(what, probe) {
  for (const end_ms = Date.now() + PATIENCE_MS; Date.now() < end_ms; await pause(50)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`gave up waiting until ${what}`);
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export class Daemon {
  folder = mkdtempSync(join(tmpdir(), "tiptilt-console-"));
  #children = [];
  #args = [];

  constructor(token) {
    this.token = token;
  }

  /** Runs a subcommand until `close`. */
  spawn(args) {
    const env = { ...process.env, ...(this.token && { TIPTILT_TOKEN: this.token }) };
    const child = spawn(BINARY, args, { cwd: this.folder, env, stdio: ["pipe", "ignore", "pipe"] });
    child.log = "";
    child.stderr.on("data", (text) => (child.log += text));
    child.ended = once(child, "exit");
    this.#children.unshift(child);
    return child;
  }

  /** Serves a bench behind real ports, which `emulated/bench.toml` describes. */
  async emulate(args = []) {
    const emulator = this.spawn(["emulate", "--dir", "emulated", "--set", "twin.segments=5", ...args]);
    await until("the emulator has written its bench", () =>
      existsSync(join(this.folder, "emulated/bench.toml")),
    );
    return emulator;
  }

  /** On the same port every time. */
  async start(args = []) {
    this.#args = args;
    this.url ??= `http://127.0.0.1:${await freePort()}`;
    this.process = this.spawn(["serve", "--listen", new URL(this.url).host, ...BUSY_MACHINE, ...args]);
    await until("the daemon answers", () => {
      if (this.process.exitCode !== null) throw new Error(`the daemon exited: ${this.process.log}`);
      return this.ask("/status").catch(() => null);
    });
  }

  async killAndRestart() {
    this.process.kill("SIGKILL");
    await this.process.ended;
    await this.start(this.#args);
  }

  /** Leaves a new twin, idle, with control free. */
  async startAfresh() {
    await this.ask("/emergency-stop", {});
    await this.ask("/control", { force: true });
    await this.command("/plant", { plant: "twin" });
    await this.ask("/control/release", {});
  }

  /** A POST that must succeed. */
  async command(path, body = {}) {
    const answer = await this.ask(path, body);
    if (answer.error) throw new Error(`${path}: ${answer.error.message}`);
    return answer;
  }

  /** A GET, or with a body a POST, as the client `script`. */
  async ask(path, body) {
    const headers = {
      "Tiptilt-Client": "script",
      ...(this.token && { Authorization: `Bearer ${this.token}` }),
    };
    const init = body ? { method: "POST", body: JSON.stringify(body) } : {};
    return (await fetch(`${this.url}/api/v1${path}`, { ...init, headers })).json();
  }

  /** Resolves to the first status that passes. */
  reaches(what, passes) {
    return until(what, async () => {
      const status = await this.ask("/status");
      return passes(status) && status;
    });
  }

  async close() {
    for (const child of this.#children) {
      child.kill("SIGKILL");
      await child.ended;
    }
    rmSync(this.folder, { recursive: true });
  }
}
