import { create } from "@bufbuild/protobuf";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createSignalReader } from "../../daemon/host/agent-signals.js";
import { TitleSignalsSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { captures } from "../support/casts.js";
import { cutAt } from "../support/cut-at.js";

const TITLES = create(TitleSignalsSchema, { idle: ["◇"], working: ["✦"], blocked: ["✋"] });
const report = (body: string) => `\x1b]7501;${body}\x1b\\`;

function statesOf(pieces: (string | Uint8Array)[], titles?: typeof TITLES) {
  const read = createSignalReader(titles);
  const states = pieces.flatMap((piece) => read(Buffer.from(piece))).map((signal) => signal?.state ?? "none");
  return states.filter((state, index) => state !== states[index - 1]).join(" ");
}

test.each([
  ["codex", undefined, "idle working blocked working done"],
  ["codex-inline", undefined, "idle working blocked working done"],
  ["gemini", TITLES, "idle working blocked working blocked working idle"],
  ["gemini", undefined, ""],
  // Its query went unanswered in this recording, so it reports nothing.
  ["claude", undefined, ""],
])("the capture %s gives the same states however it is cut", (name, titles, states) => {
  const { bytes } = captures().find((capture) => capture.name === name)!;
  expect(
    statesOf(
      [...bytes].map((byte) => Uint8Array.of(byte)),
      titles,
    ),
  ).toBe(states);
  fc.assert(
    fc.property(fc.array(fc.nat(bytes.length), { maxLength: 200 }), (cuts) => {
      expect(statesOf(cutAt(bytes, cuts), titles)).toBe(states);
    }),
    { seed: 5, numRuns: 30 },
  );
});

test.each([
  [["state=blocked:id=startup/trust", "state=clear:id=startup", "state=idle"], "blocked none idle"],
  [
    ["state=working", "state=done:id=task", "state=blocked:id=a/b", "state=clear:id=a/b"],
    "working blocked working",
  ],
  [["state=idle", "state=working:id=background"], "idle"],
  [["state=blocked:id=ab", "state=clear:id=a", "state=clear"], "blocked none"],
  [["?", "state=dancing", "app=x", `state=idle:app=${"x".repeat(5000)}`, "state=error"], "error"],
])("the reports %j mean %s", (bodies, states) => {
  expect(statesOf(bodies.map(report))).toBe(states);
});

test("a report outranks the title, and its message is one line of text", () => {
  const read = createSignalReader(TITLES);
  const msg = Buffer.from("rm é\x1b[2J\n?").toString("base64");
  const [, signal] = read(
    Buffer.from(`${report(`state=blocked:kind=permission:msg=${msg}`)}\x1b]0;◇ Ready\x07`),
  );
  expect(signal).toEqual({ state: "blocked", need: "permission", message: "rm é [2J ?", source: "report" });
});
