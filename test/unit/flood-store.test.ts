import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { expect, onTestFinished, test, vi } from "vitest";
import { Activity } from "../../daemon/host/activity.js";
import { FloodStore } from "../../daemon/host/flood-store.js";
import { Journal } from "../../daemon/host/journal/journal.js";
import { screenText } from "../../daemon/host/read-screen.js";
import { initialStatus, Recording } from "../../daemon/host/recording.js";
import { Screen } from "../../daemon/host/screen.js";
import { joinInSteps } from "../../daemon/join-in-steps.js";
import { finish } from "../../daemon/terminal/finish.js";
import { ReadScreenRequestSchema } from "../../proto/gen/troupe/v1/screen_pb.js";
import { SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import { MIB } from "../../proto/limits.js";

function flooded(writable = true) {
  const root = mkdtempSync(join(tmpdir(), "troupe-flood-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folder = join(root, "session");
  if (!writable) writeFileSync(folder, "");
  const journal = Journal.create(folder, { limitBytes: 512 * MIB, onFailure() {} });
  const failed = vi.fn((error: unknown): void => expect.unreachable(String(error)));
  const screen = new Screen(create(SizeSchema, { cols: 400, rows: 5 }), undefined, {
    parsed() {},
    congested() {},
    failed,
  });
  vi.spyOn(screen.meter, "flooding", "get").mockReturnValue(true);
  onTestFinished(() => screen.close().then(() => journal.close()));
  const recording = new Recording(
    journal,
    Activity.create(folder, () => {}),
    screen,
    initialStatus("id"),
    () => {},
  );
  return Object.assign(recording, { failed });
}

test("a block is used again only once all of it is released", () => {
  const [first, second] = [new FloodStore(), new FloodStore()];
  const early = first.copy(Buffer.from("early"), 5);
  const late = first.copy(Buffer.from("late"), 9);
  expect(finish(joinInSteps([early, late])).buffer).toBe(early.buffer);
  first.release(8);
  expect(second.copy(Buffer.from("other"), 5).buffer).not.toBe(early.buffer);
  expect(finish(joinInSteps([late, early])).toString()).toBe("lateearly");
  first.release(9);
  expect(new FloodStore().copy(Buffer.from("again"), 5).buffer).toBe(early.buffer);
});

test("two floods that share blocks each keep their own history and journal", async () => {
  const recordings = [flooded(), flooded()];
  const line = (who: number, n: number) => `${who} ${n} `.padEnd(who ? 398 : 98, "x");
  const perRead = 250;
  const reads = 400;
  const scratch = Buffer.alloc(perRead * 400);
  for (let read = 0; read < reads; read++) {
    for (const [who, recording] of recordings.entries()) {
      const text = Array.from({ length: perRead }, (_, n) => `${line(who, read * perRead + n)}\r\n`).join("");
      recording.output(scratch.subarray(0, scratch.write(text)));
    }
    await setImmediate();
  }
  for (const [who, recording] of recordings.entries()) {
    const all = Array.from({ length: reads * perRead }, (_, n) => line(who, n));
    const request = create(ReadScreenRequestSchema, { history: { start: 0 } });
    const { lines } = await screenText(recording.screen, request);
    expect(lines!.join("\n") === `${all.slice(-10_004).join("\n")}\n`).toBe(true);
    const journaled: Uint8Array[] = [];
    for await (const { kind } of recording.follow(0, recording.journal.end))
      journaled.push(kind.value as Uint8Array);
    expect(Buffer.concat(journaled).toString() === `${all.join("\r\n")}\r\n`).toBe(true);
  }
});

test("what the disk did not take of a flood is read from a copy", async () => {
  const recording = flooded(false);
  recording.output(Buffer.from("first"));
  await recording.screen.read(() => {});
  await setImmediate();
  recording.output(Buffer.from("second"));
  const [entry] = recording.journal.read(0, Number.POSITIVE_INFINITY);
  expect(String(entry!.kind.value)).toBe("firstsecond");
});

test("a batch on which the emulator throws frees none of the output that is still owed", async () => {
  const recording = flooded();
  const { screen } = recording;
  const release = vi.spyOn(screen.store, "release");
  const send = (lines: number) => {
    recording.output(Buffer.from("a line of a flood\r\n".repeat(lines)));
    return screen.read(() => {}).then(() => setImmediate());
  };
  await send(12_000);
  vi.spyOn(screen.emulator, "write").mockImplementationOnce(() => {
    throw new Error("a fault");
  });
  recording.failed.mockImplementationOnce(() => {});
  await send(30_000);
  expect(recording.failed).toHaveBeenCalledOnce();
  expect(release.mock.lastCall).toEqual([0]);
});
