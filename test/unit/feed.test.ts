import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { expect, onTestFinished, test } from "vitest";
import { Activity } from "../../daemon/host/activity.js";
import { Feed } from "../../daemon/host/feed.js";
import { Journal } from "../../daemon/host/journal/journal.js";
import { initialStatus, Recording } from "../../daemon/host/recording.js";
import { Screen } from "../../daemon/host/screen.js";
import { SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import { MIB } from "../../proto/limits.js";
import { colouredCells } from "../bench/generators.js";

test("history comes with a gap after each part, but a very large one does not wait for ever more gaps", async () => {
  const folder = mkdtempSync(join(tmpdir(), "troupe-feed-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const failed = expect.unreachable as never;
  const screen = new Screen(create(SizeSchema, { cols: 1000, rows: 2 }), undefined, {
    parsed() {},
    congested() {},
    failed,
  });
  const row = colouredCells({ cols: 1000, rows: 2 }).replace("\n", "\r\n");
  screen.emulator.write(Buffer.from(row.repeat(500)));
  const journal = Journal.create(folder, { limitBytes: MIB, onFailure: failed });
  const recording = new Recording(
    journal,
    Activity.create(folder, failed),
    screen,
    initialStatus("a"),
    () => {},
  );
  const feed = new Feed(recording, false, () => {});
  feed.restart(undefined);
  expect((await feed.next())?.kind?.case).toBe("snapshot");
  await expect.poll(() => feed.retryMs).toBe(1);

  let order = "";
  while (feed.retryMs !== undefined) order += feed.next() ? "p" : "-";
  expect(order).toMatch(/^(p-){200}p{40,}$/);
  await screen.close();
});
