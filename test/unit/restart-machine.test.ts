import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { createActor, toPromise } from "xstate";
import { sessionMachine } from "../../daemon/actors/session.js";

/** A session with a restart under way, whose steps end when the test says. */
function restarting() {
  const input = {
    sessionId: "a",
    projectId: "p",
    program: "sh",
    replaces: undefined,
    replacedBy: undefined,
    outcome: undefined,
  };
  const session = createActor(sessionMachine, { input }).start();
  const begun: string[] = [];
  let settle: (error?: Error) => void;
  const step = (name: string) => () =>
    new Promise<void>((resolve, reject) => {
      begun.push(name);
      settle = (error) => (error ? reject(error) : resolve());
    });
  const request = {
    type: "session.restart",
    steps: { check: step("check"), stop: step("stop"), start: step("start") },
  } as const;
  session.send(request);
  return {
    session,
    begun,
    restart: session.getSnapshot().context.restart!,
    mayRestart: () => session.getSnapshot().can(request),
    async finishStep(error?: Error) {
      settle(error);
      await setImmediate();
    },
  };
}

test("a session has one restart at a time, and none while it has a replacement", async () => {
  const { session, begun, restart, mayRestart, finishStep } = restarting();
  expect(mayRestart()).toBe(false);
  await finishStep();
  session.send({ type: "pty.exited", outcome: "exit code 0" });
  await finishStep();
  session.send({ type: "replacement.made", replacedBy: "b" });
  await finishStep();
  expect([begun, restart.getSnapshot().value, mayRestart()]).toEqual([
    ["check", "stop", "start"],
    "replaced",
    false,
  ]);
  session.send({ type: "replacement.gone" });
  expect(mayRestart()).toBe(true);
});

test("a check that fails stops nothing, and the session may be restarted again", async () => {
  const { begun, restart, mayRestart, finishStep } = restarting();
  const error = new Error("no such directory");
  await finishStep(error);
  expect([begun, restart.getSnapshot().context.error, mayRestart()]).toEqual([["check"], error, true]);
});

test("once the session is removed, its restart ends and takes no further step", async () => {
  const { session, begun, restart, finishStep } = restarting();
  const ended = toPromise(restart);
  session.send({ type: "pty.exited", outcome: "exit code 0" });
  session.send({ type: "session.remove" });
  await ended;
  await finishStep();
  expect(begun).toEqual(["check"]);
});
