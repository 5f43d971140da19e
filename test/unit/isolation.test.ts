import { create } from "@bufbuild/protobuf";
import { expect, test, vi } from "vitest";
import { entryAt } from "../../daemon/host/journal/record.js";
import { viewportLines } from "../../daemon/host/read-screen.js";
import { Screen } from "../../daemon/host/screen.js";
import { SessionRecord } from "../../daemon/sessions/session-record.js";
import { SessionSchema, SessionState, SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";

test("an actor that throws fails that one request, and its session goes on", () => {
  const endProcesses = vi.fn().mockImplementationOnce(() => {
    throw new Error("a fault");
  });
  const session = create(SessionSchema, { id: "a", state: SessionState.RUNNING });
  const record = new SessionRecord(session, { inspect() {}, changed() {}, endProcesses });
  expect(() => record.request({ type: "session.stop", graceMs: 0 })).toThrow("a fault");
  record.request({ type: "session.input" });
  record.request({ type: "session.stop", graceMs: 0 });
  expect([session.state, endProcesses.mock.calls.length]).toEqual([SessionState.STOPPING, 2]);
});

test("a fault in what follows one screen stops no screen", async () => {
  const failed = vi.fn();
  const parsed = vi.fn().mockImplementationOnce(() => {
    throw new Error("a fault");
  });
  const size = create(SizeSchema, { cols: 20, rows: 1 });
  const screens = [1, 2].map(() => new Screen(size, undefined, { parsed, congested() {}, failed }));
  for (const [offset, text] of ["one", "two"].entries()) {
    for (const screen of screens)
      screen.push(entryAt(3 * offset, 1, { case: "output", value: Buffer.from(text) }));
    await Promise.all(screens.map((screen) => screen.read(() => {})));
  }
  for (const screen of screens) expect(await screen.read(viewportLines)).toEqual(["onetwo"]);
  expect(failed).toHaveBeenCalledOnce();
});

test("an emulator that throws loses that one piece of output, and no other screen notices", async () => {
  const failed = vi.fn();
  const [faulty, sound] = [1, 2].map(
    () =>
      new Screen(create(SizeSchema, { cols: 20, rows: 1 }), undefined, {
        parsed() {},
        congested() {},
        failed,
      }),
  );
  vi.spyOn(faulty!.emulator, "write").mockImplementationOnce(() => {
    throw new Error("a fault");
  });
  for (const [offset, text] of ["one", "two"].entries()) {
    for (const screen of [faulty!, sound!])
      screen.push(entryAt(3 * offset, 1, { case: "output", value: Buffer.from(text) }));
    await Promise.all([faulty!.read(() => {}), sound!.read(() => {})]);
  }
  expect([await faulty!.read(viewportLines), await sound!.read(viewportLines)]).toEqual([
    ["two"],
    ["onetwo"],
  ]);
  expect(failed).toHaveBeenCalledOnce();
});
