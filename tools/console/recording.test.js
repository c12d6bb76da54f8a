// Opens a recording with `@mcap/core`, the reader inside Lichtblick.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { McapIndexedReader } from "@mcap/core";
import { decompress } from "fzstd";

const BINARY =
  process.env.TIPTILT_BIN ?? fileURLToPath(new URL("../../target/debug/tiptilt", import.meta.url));

test("a viewer starts a run at its first cycle", async (context) => {
  const folder = mkdtempSync(join(tmpdir(), "tiptilt-"));
  context.after(() => rmSync(folder, { recursive: true }));
  execFileSync(BINARY, ["run", "position-lqr", "--out", folder]);
  const bytes = readFileSync(join(folder, "run.mcap"));
  const summary = JSON.parse(readFileSync(join(folder, "summary.json"), "utf8"));

  const reader = await McapIndexedReader.Initialize({
    readable: {
      size: async () => BigInt(bytes.length),
      read: async (offset, size) => bytes.subarray(Number(offset), Number(offset + size)),
    },
    decompressHandlers: { zstd: (data) => decompress(data) },
  });
  const startsMs = reader.chunkIndexes.map((chunk) => Number(chunk.messageStartTime / 1_000_000n));
  assert.equal(Math.min(...startsMs), Date.parse(summary.started_at));

  const times = [];
  for await (const message of reader.readMessages({ topics: ["/signals"] })) {
    times.push(JSON.parse(new TextDecoder().decode(message.data)).t_s);
  }
  assert.ok(times.length >= summary.timing.cycles && times.includes(1));
});
