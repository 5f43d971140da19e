import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { SessionState } from "../../clients/sdk/index.js";
import { powerCut } from "../support/processes.js";
import { outputOf, Troupe } from "../support/troupe.js";
import { MAY_MOUNT, mountDisk } from "./own-disk.js";
import { LINUX } from "./scale.js";

let t: Troupe;
beforeEach(() => {
  t = new Troupe();
});
afterEach(() => t.close());

const checkpoints = (id: string) =>
  readdirSync(join(t.state, "sessions", id)).filter((name) => name.endsWith(".checkpoint"));

async function limitFileSize(bytes: number | "unlimited") {
  const { pid, hostPid } = await t.client.daemon.getDaemon({});
  for (const each of [pid, hostPid]) execFileSync("prlimit", [`--pid=${each}`, `--fsize=${bytes}:`]);
}

/** Programs run on while writes are blocked, the loss is visible, and then recording recovers. */
async function expectRecovery(block: () => unknown, unblock: () => unknown) {
  await t.start();
  const lasting = await t.script("echo before; read; seq 100000; read; echo after; read");
  const ending = await t.script("echo ready; read; seq 100000; exit 7");
  await Promise.all([t.waitText(lasting, "before"), t.waitText(ending, "ready")]);
  await block();
  for (const id of [lasting, ending]) await t.send(id, "\r");
  await t.waitText(lasting, "^100000$");
  expect((await t.waitExit(ending)).exit?.status.value).toBe(7);
  expect((await t.session(lasting)).recordingFailure).toMatch(/EFBIG|ENOSPC|full/);

  await unblock();
  await t.send(lasting, "\r");
  await t.waitText(lasting, "after");
  await expect.poll(() => t.session(lasting)).toMatchObject({ recordingFailure: "" });
  await expect.poll(() => checkpoints(ending)).not.toEqual([]);
  await powerCut(t);
  await t.start();

  const events = await t.events(lasting);
  expect(events.some(({ kind }) => kind.case === "gap")).toBe(true);
  expect(outputOf(events).toString()).toMatch(/^before\r\n[\s\S]*after\r\n$/);
  expect((await t.screen(lasting)).slice(-3)).toEqual(["100000", "", "after"]);
  expect((await t.session(ending)).exit?.status.value).toBe(7);
  expect((await t.events(ending)).at(-1)?.kind.case).toBe("exit");
}

test.runIf(LINUX)("recording recovers after no file could be written", () =>
  expectRecovery(
    () => limitFileSize(0),
    () => limitFileSize("unlimited"),
  ),
);

test.runIf(MAY_MOUNT)("recording recovers after the disk was full", async () => {
  const { fill, makeRoom, unmount } = mountDisk(t);
  await expectRecovery(fill, makeRoom).finally(unmount);
});

test.runIf(LINUX)(
  "a short event that still fits is no recovery: the screen is stored once there is room",
  async () => {
    await t.start();
    const long = randomBytes(1500).toString("hex");
    const script = `echo ready; read; printf %s ${long}; read; echo short`;
    const ids = [await t.script(`${script}; read`), await t.script(script)] as const;
    for (const id of ids) await t.waitText(id, "ready");
    await limitFileSize(400);
    for (const id of ids) {
      await t.send(id, "\r");
      await t.waitText(id, long.slice(-20));
      await t.send(id, "\r");
      await t.waitText(id, "short");
    }
    await t.waitExit(ids[1]);
    expect((await t.session(ids[0])).recordingFailure).toMatch(/EFBIG|full/);

    await limitFileSize("unlimited");
    for (const id of ids) await expect.poll(() => checkpoints(id)).not.toEqual([]);
    await expect.poll(() => t.session(ids[0])).toMatchObject({ recordingFailure: "" });
    await powerCut(t);
    await t.start();
    for (const id of ids) expect((await t.screen(id)).join("")).toBe(`ready${long}short`);
    expect(await t.session(ids[0])).toMatchObject({ state: SessionState.LOST, recordingFailure: "" });
  },
);
