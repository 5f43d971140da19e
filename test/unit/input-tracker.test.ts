import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InputTracker, MAX_LINE_BYTES } from "../../daemon/terminal/input-tracker.js";
import { cutAt } from "../support/cut-at.js";

const paste = (text: string) => `\x1b[200~${text}\x1b[201~`;

function commands(chunks: (string | Uint8Array)[], tracker = new InputTracker()) {
  return chunks.flatMap((chunk) => tracker.process(Buffer.from(chunk))).map((line) => line.command);
}

describe("a line is known", () => {
  test.each([
    ["typed", "clear\r", "clear"],
    ["ended by LF", "cls\n", "cls"],
    ["with blanks around it", "  /new \r", "/new"],
    ["after DEL", "cleax\x7fr\r", "clear"],
    ["after BS", "cleax\br\r", "clear"],
    ["after more Backspaces than characters", "a\x7f\x7f\x7fcls\r", "cls"],
    ["after erasing characters of 2, 3 and 4 bytes", "clñ漢🌵\x7f\x7f\x7fs\r", "cls"],
    ["after Ctrl+U", "rm -rf x\x15clear\r", "clear"],
    ["after Ctrl+W", "git añadir  \x17status\r", "git status"],
    ["after Ctrl+C", "echo \x03clear\r", "clear"],
    ["after an arrow and Ctrl+C", "\x1b[A\x03clear\r", "clear"],
    ["after Esc and Ctrl+C", "\x1b\x03clear\r", "clear"],
    ["after Ctrl+D or Ctrl+L on an empty line", "\x04\x0cclear\r", "clear"],
    ["through focus reports", "cl\x1b[O\x1b[Iear\r", "clear"],
    ["through SGR and urxvt mouse reports", "cl\x1b[<35;10;5M\x1b[<0;1;1m\x1b[32;1;1Mear\r", "clear"],
    ["through two legacy mouse reports", "cl\x1b[M #!\x1b[M\x7f\x7f~ear\r", "clear"],
    ["pasted", `${paste("clear")}\r`, "clear"],
    ["pasted with line breaks, which are not Enter", `${paste("clear\rls\n\tx")}\r`, "clear\nls\n\tx"],
  ])("%s", (_, keys, command) => {
    expect(commands([keys])).toEqual([command]);
    expect(commands([...Buffer.from(keys)].map((byte) => Uint8Array.of(byte)))).toEqual([command]);
  });
});

describe("nothing is claimed for a line, and the next is known again,", () => {
  test.each([
    ["after Up", "\x1b[Aclear"],
    ["after Up in application mode", "\x1bOAclear"],
    ["after Left", "clear\x1b[D"],
    ["after Ctrl+Left", "clear\x1b[1;5D"],
    ["after Delete", "clear\x1b[3~"],
    ["after Alt+B", "\x1bbclear"],
    ["after Tab", "clear\t"],
    ["after Ctrl+R", "\x12clear"],
    ["after Ctrl+A in a line", "ear\x01cl"],
    ["after Ctrl+D in a line", "echo \x04clear"],
    ["after Ctrl+U that follows an arrow", "ab\x1b[D\x15clear"],
    ["after Ctrl+W on a word with punctuation", "a/b\x17clear"],
    ["after Backspace on a cluster", "e\u0301\x7fclear"],
    ["after Backspace on joined emoji", "👩‍🚀\x7fclear"],
    ["after a quoted Enter", "\x16\rclear"],
    ["after Alt+Enter", "a\x1b\x1b[Aclear"],
    ["with a control character in a paste", paste("x\x15clear")],
    ["when it is too long", `${"x".repeat(MAX_LINE_BYTES + 1)}\x15clear`],
  ])("%s", (_, keys) => {
    expect(commands([keys, "\r", "ls\r"])).toEqual([undefined, "ls"]);
  });
});

test("only the five clear commands are clears, each at its own Enter", () => {
  const words = ["/clear", "/new", "/reset", "clear", "cls", "clearance", "echo clear", "CLEAR", "reset", ""];
  const data = Buffer.from(`${words.join("\r")}\r`);
  const lines = new InputTracker().process(data);
  expect(lines.filter((line) => line.isClear).map((line) => line.command)).toEqual(words.slice(0, 5));
  expect(lines.map((line) => line.at)).toEqual([...data.keys()].filter((at) => data[at] === 13));
});

test("reset forgets a line, a paste and a half sequence", () => {
  const tracker = new InputTracker();
  tracker.process(Buffer.from("echo \x1b[200~x\x1b["));
  tracker.reset();
  expect(commands(["cls\r"], tracker)).toEqual(["cls"]);
});

test("for an agent, ESC CR is a line break and Esc or Shift+Tab edits no empty line", () => {
  const agent = () => new InputTracker({ agent: true });
  expect(commands(["one\x1b\r/clear\r"], agent())).toEqual(["one\n/clear"]);
  expect(commands(["\x1b", "/clear\r"], agent())).toEqual(["/clear"]);
  expect(commands(["\x1b", "[A/clear\r"], agent())).toEqual([undefined]);
  expect(commands(["\x1b[Z", "plan it\r", "/c\x1b[Z\r"], agent())).toEqual(["plan it", undefined]);
  expect(commands(["\x1b", "clear\r"])).toEqual([undefined]);
});

test("bulk input leaves a paste open or closed, as it should", () => {
  const bulk = "clear~\r".repeat(300_000);
  expect(commands([`\x1b[200~${bulk}`, "clear\r", "\x1b[201~\r", "cls\r"])).toEqual([undefined, "cls"]);
  expect(commands(["\x1b[20", `0~${bulk}`, "clear\r"])).toEqual([]);
  for (let after = MAX_LINE_BYTES - 10; after < MAX_LINE_BYTES + 4; after++) {
    expect(commands([`${paste(bulk)}${"x".repeat(after)}`, "\rcls\r"])).toEqual([undefined, "cls"]);
  }
});

test("it agrees with a plain line editor, however the keys are cut", () => {
  const key = fc.constantFrom(
    ..."abñ漢🌵 \r\x7f\b\x15\x17\x03",
    "\x1b[I",
    "\x1b[<0;2;3M",
    "\x1b[A",
    paste("p q"),
  );
  fc.assert(
    fc.property(fc.array(key, { maxLength: 60 }), fc.array(fc.nat()), (keys, cuts) => {
      const expected: (string | undefined)[] = [];
      let line: string | undefined = "";
      for (const key of keys) {
        if (key === "\r") expected.push(line?.trim() || undefined);
        if (key === "\r" || key === "\x03") line = "";
        else if (line === undefined || key === "\x1b[A") line = undefined;
        else if (key === "\x7f" || key === "\b") line = [...line].slice(0, -1).join("");
        else if (key === "\x15") line = "";
        else if (key === "\x17") line = /🌵\S* *$/u.test(line) ? undefined : line.replace(/\S* *$/, "");
        else if (key === paste("p q")) line += "p q";
        else if (key[0] !== "\x1b") line += key;
      }
      expect(commands(cutAt(Buffer.from(keys.join("")), cuts))).toEqual(expected);
    }),
    { seed: 3, numRuns: 1000 },
  );
});
