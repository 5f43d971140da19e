import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { LiveSession } from "../../daemon/host/live-session.js";
import { StartRequestSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";

const disk = vi.hoisted(() => {
  let resume!: () => void;
  return { resumed: new Promise<void>((resolve) => (resume = resolve)), resume };
});
vi.mock("node:fs/promises", async (original) => {
  const fs = await original<typeof import("node:fs/promises")>();
  return { ...fs, rename: (from: string, to: string) => disk.resumed.then(() => fs.rename(from, to)) };
});

test("a session that ends before its checkpoints are stored keeps within its journal's limit", async () => {
  const folder = mkdtempSync(join(tmpdir(), "troupe-session-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const request = create(StartRequestSchema, {
    sessionId: "a",
    launch: { file: "/bin/sh", args: ["-c", "seq 50000"], cwd: "/" },
    size: { cols: 80, rows: 24 },
    journalBytes: 200_000n,
  });
  const live = new LiveSession(request, folder, pino({ enabled: false }), () => {});
  await expect.poll(() => live.keyboard.closing.signal.aborted).toBe(true);
  await live.recording.screen.read(() => {});
  disk.resume();
  await live.ended;
  const { journal, status } = live.recording;
  const atItsEnd = Number(status.storedBytes);
  await live.stored;
  expect(journal.end).toBeGreaterThan(300_000);
  expect(atItsEnd).toBeLessThan(200_000);
  expect(journal.bytes).toBe(atItsEnd);
});
