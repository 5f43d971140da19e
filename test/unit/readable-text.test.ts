import headless from "@xterm/headless";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ReadableText } from "../../daemon/terminal/readable-text.js";

/** Feeds the output in chunks, with a terminal's CR before each LF, and takes text after each. */
function read(output: string, { chunk = 1e9, cols = 20, rows = 10 } = {}) {
  const text = new ReadableText(cols, rows);
  const bytes = Buffer.from(output.replaceAll("\n", "\r\n"));
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let result = "";
  for (let at = 0; at < bytes.length; at += chunk) {
    text.push(bytes.subarray(at, at + chunk));
    result += decoder.decode(text.lines.take());
  }
  return result + decoder.decode(text.lines.finish());
}

const WIDE = "x".repeat(45);

test.each([
  ["blanks, tabs and long lines", `a\tb  \n\n${WIDE}\nend`, `a\tb  \n\n${WIDE}\nend`],
  [
    "colours, titles and links",
    "\x1b[1;31mred\x1b[m\x1b[K\x1b]0;t\x07 \x1b]8;;u\x1b\\link\x07\n",
    "red link\n",
  ],
  ["a bar redrawn with CR", "  1%\r 50%\r100%\ndone\n", "100%\ndone\n"],
  ["a shorter text over a longer", "abcdef\rxy\n", "xycdef\n"],
  ["a bar wiped with blanks", "working\r       \rok\n", "ok\n"],
  ["a bar erased", "working\r\x1b[Kok\nworking\x1b[2K\x1b[1Gok\n", "ok\nok\n"],
  ["a bar wider than the terminal", `${WIDE}1\r${WIDE}2\n`, `${WIDE}2\n`],
  ["a spinner", "wait |\b/\b-\bok\n", "wait ok\n"],
  ["overstrike", "b\bbo\bo_\bl\n", "bol\n"],
  ["wide and combining characters", "世界e\u0301x\b\b\b\bab\n", "世abe\u0301x\n"],
  ["half of a wide character", "世界\b\b\bx\n", " x界\n"],
  ["a tab over text", "abcdefghij\r\tX\na\tb\rc\n", "abcdefghXj\nc\tb\n"],
  ["bars redrawn with cursor-up", "a 1\nb 1\n\x1b[2Aa 2\nb 2\n\x1b[2Fa 3\x1b[2Eend\n", "a 3\nb 2\nend\n"],
  ["a frame erased line by line", "top\na\nb\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Gok\n", "top\nok\n"],
  ["a wrapped frame", `top\n${WIDE}\n\x1b[3A\x1b[Jok\n`, "top\nok\n"],
  ["a cursor left above the end", "a\nb\n\x1b[2A", "a\nb\n"],
  ["a status line", "one\n\x1b7\x1b[24;0f[ 50%]\x1b8two\n\x1b7\x1b[24;0f[100%]\x1b8", "one\ntwo\n"],
  ["a saved cursor", "n: \x1b7one\x1b8two\n", "n: two\n"],
  ["a cleared screen", "before\n\x1b[H\x1b[2J\x1b[3Jafter\n", "before\nafter\n"],
  ["a full-screen program", "a\n\x1b[?1049h\x1b[Hvim\n\x1b[?1049lb\n", "a\nb\n"],
  ["deleted and inserted cells", "abcd\r\x1b[2P\x1b[@\n", " cd\n"],
  ["huge counts", "a\x1b[999999999A\x1b[999999999Cb\n", `a${" ".repeat(18)}b\n`],
])("resolves %s, however it is cut", (_, output, expected) => {
  for (const chunk of [1, 3, 1e9]) expect(read(output, { chunk })).toBe(expected);
});

test("agrees with the emulator on output that stays within the margins", async () => {
  const step = fc.oneof(
    fc.stringMatching(/^[a-z]{1,4}$/),
    fc.constantFrom("\n", "\n", "\r", "\b", "\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[J", "\x1b[A", "\x1b[3A"),
    fc.constantFrom(
      "\x1b[B",
      "\x1b[2C",
      "\x1b[2D",
      "\x1b[3G",
      "\x1b[F",
      "\x1b[E",
      "\x1b[2X",
      "\x1b[P",
      "\x1b[2@",
    ),
  );
  const trimmed = (text: string) => text.replace(/ +$/gm, "").trimEnd();
  const property = fc.asyncProperty(fc.array(step, { maxLength: 40, size: "max" }), async (steps) => {
    const output = steps.join("");
    const terminal = new headless.Terminal({ cols: 200, rows: 50, convertEol: true, allowProposedApi: true });
    await new Promise<void>((resolve) => terminal.write(output, resolve));
    const rows = Array.from({ length: 50 }, (_, y) =>
      terminal.buffer.active.getLine(y)!.translateToString(true),
    );
    terminal.dispose();
    expect(trimmed(read(output, { chunk: 5, cols: 200, rows: 50 }))).toBe(trimmed(rows.join("\n")));
  });
  await fc.assert(property, { seed: 6, numRuns: 500 });
});

test.each([
  ["one endless line", "é".repeat(5000)],
  ["an endless line after a CR", "\x1b[Dxx".concat("é".repeat(5000))],
  ["many lines", "line\r\n".repeat(2000)],
  ["many bars", "1%\r99%\r\n".repeat(1000)],
])("holds little back of %s", (_, chunk) => {
  const text = new ReadableText(80, 24);
  let taken = 0;
  for (let n = 0; n < 100; n++) {
    text.push(Buffer.from(chunk));
    taken += text.lines.take().length;
  }
  expect(taken).toBeGreaterThan(250_000);
  expect(text.lines.finish().length).toBeLessThan(200_000);
});

test("gives up lines early on request, but not those that are being redrawn", () => {
  const text = new ReadableText(80, 24);
  const after = (output: string) => {
    text.push(Buffer.from(output));
    return Buffer.from(text.lines.take(text.lines.row)).toString();
  };
  expect(after("one\r\ntw")).toBe("one\n");
  expect(after("o\r\n1%\r\n\x1b[A2%\r\n")).toBe("two\n");
  expect(after("\x1b[A3%\r\nlast\r\n")).toBe("3%\n");
});
