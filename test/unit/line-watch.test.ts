import { create } from "@bufbuild/protobuf";
import { describe, expect, test } from "vitest";
import { createLineWatch } from "../../daemon/terminal/line-watch.js";
import { shownAsTyped } from "../../daemon/terminal/shown-as-typed.js";
import { AgentInputSchema } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ClearScope, MarkKind, MarkSchema } from "../../proto/gen/troupe/v1/event_pb.js";

const NORMAL = { alternate: false };
const PROMPT = { kind: MarkKind.COMMAND };
const runs = (command: string) => ({ kind: MarkKind.OUTPUT, command });

/** Plays keys and marks to a shell's watch, and says at which steps it cleared. */
function play(...steps: (string | { kind: MarkKind })[]) {
  const watch = createLineWatch({ integrated: true, agent: undefined });
  return steps.flatMap((step, index) => {
    const scopes =
      typeof step === "string"
        ? watch.input(Buffer.from(step), NORMAL).map((enter) => enter.clear)
        : [watch.mark(create(MarkSchema, step))];
    return scopes.filter((scope) => scope === ClearScope.ALL).map(() => index);
  });
}

describe("in a shell", () => {
  test.each([
    ["at the prompt it clears at Enter, once", [PROMPT, "cl", "s\r", runs("cls")], [2]],
    ["and again at the next prompt", [PROMPT, "cls\r", runs("cls"), PROMPT, "cls\r"], [1, 4]],
    ["a line that the history hides clears too", [PROMPT, " cls\r", runs("")], [1]],
    ["a program's input does not", [PROMPT, "cat\r", runs("cat"), "clear\r"], []],
    ["nor does a second line that a program may read", [PROMPT, "cat\rclear\r", runs("cat")], []],
    ["nor a continuation line", [PROMPT, "cat <<E\r", "clear\r", "E\r", runs("cat <<E\nclear\nE")], []],
    ["nor an answer to a start-up file", ["clear\r", PROMPT], []],
    ["nor the end of a line begun ahead", [runs("x"), "echo ", PROMPT, "cls\r", runs("echo cls")], []],
    ["a line typed ahead clears when it runs", [runs("x"), "cls\r", PROMPT, runs("cls")], [3]],
    ["so does one after keys that a program took", [runs("less"), "q", PROMPT, "cls\r", runs("cls")], [4]],
    ["and one recalled", [PROMPT, "\x1b[A\r", runs("cls")], [2]],
    ["Ctrl+C discards what was typed ahead", [runs("x"), "echo \x03", PROMPT, "cls\r"], [3]],
    ["a prompt that follows Ctrl+C late loses no keys", [PROMPT, "\x03echo ", PROMPT, "cls\r"], []],
  ])("%s", (_, steps, cleared) => {
    expect(play(...steps)).toEqual(cleared);
  });
});

test("any other program's lines mean nothing", () => {
  const watch = createLineWatch({ integrated: false, agent: undefined });
  expect(watch.input(Buffer.from("clear\r"), NORMAL)).toEqual([]);
});

test.each([
  [ClearScope.SCROLLBACK, false, ClearScope.SCROLLBACK],
  [ClearScope.SCROLLBACK, true, ClearScope.SCROLLBACK],
  [ClearScope.ALL, false, ClearScope.ALL],
  [ClearScope.ALL, true, ClearScope.UNSPECIFIED],
  [ClearScope.UNSPECIFIED, false, ClearScope.UNSPECIFIED],
])("an agent with policy %i, alternate %s, clears %i", (policy, alternate, clear) => {
  const watch = createLineWatch({ integrated: false, agent: create(AgentInputSchema, { clear: policy }) });
  expect(watch.input(Buffer.from("a\r/new\rhi\r\r"), { alternate })).toEqual([
    { at: 6, clear, typed: "/new" },
    { at: 9, clear: ClearScope.UNSPECIFIED, typed: "hi" },
  ]);
});

test.each([
  ["fix it", ["────", "❯ fix it  ", "────", "? for shortcuts"], true],
  [
    "fix the 漢字 bug",
    ["╭────────╮", "│ > fix the │", "│   漢字 b │", "│   ug   │", "╰───╯", "status"],
    true,
  ],
  ["one\n\ntwo", ["› one", "", "  two", "", "model"], true],
  ["hi", ["aider> hi", "hello"], true],
  ["hi", ["earlier", "hi", "", ""], true],
  ["ok", ["ok", "Password:"], false],
  ["pass", ["> run the tests", "all tests pass", "Password: ****"], false],
  ["test", ["> test the parser", "Key:"], false],
  ["1", ["❯ 1. Yes", "  2. No"], false],
  ["abcd", ["> ab"], false],
  ["─", ["> ", "───"], false],
])("%j on the screen %j is shown as typed: %s", (typed, lines, shown) => {
  expect(shownAsTyped(typed, lines)).toBe(shown);
});
