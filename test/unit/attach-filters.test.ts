import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { Keyboard } from "../../clients/cli/attach/keyboard.js";
import { OutputGuard } from "../../clients/cli/attach/output-guard.js";
import { MAX_INPUT_BYTES } from "../../proto/limits.js";
import { cutAt } from "../support/cut-at.js";

const CUTS = fc.array(fc.nat(), { maxLength: 12 });

describe("the output guard", () => {
  /** What a program writes, what the user's terminal gets, and whether that takes a repaint. */
  const CASES: [string, string, boolean?][] = [
    ["text ñ 🌵 \u00a9\r\n", "text ñ 🌵 \u00a9\r\n"],
    ["\x1b[1;31m\x1b[2J\x1b[3;8r\x1b[s\x1b[u\x1b7", "\x1b[1;31m\x1b[2J\x1b[3;8r\x1b[s\x1b[u\x1b7"],
    ["\x1b[?1002;5;1006h", "\x1b[?1002h\x1b[?1006h"],
    ["\x1b[2;4h", "\x1b[4h"],
    ["\x1b[?1049h", "", true],
    ["\x1b[?25;47l", "\x1b[?25l", true],
    ["\u009b?1049l", "", true],
    ["\x1bc", "", true],
    ["\x1b[3J\x1b[?3J", ""],
    ["\x1b[>1u\x1b[>4;2m\x1b[8;5;5t\x1b[23;0t\x1b[?7s", ""],
    ["\x1b]11;#000\x07\x1b]104\x1b\\\x1b]7;file:///\x1b\\", ""],
    ["\x1b]4;1;red\x1b[m", "\x1b[m"],
    ["\x1b]2;title\x07\x1b]8;;http://a\x1b\\", "\x1b]2;title\x07\x1b]8;;http://a\x1b\\"],
  ];

  test("passes only what can be undone, however the stream is cut", () => {
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...CASES), { minLength: 1 }), CUTS, (cases, cuts) => {
        const guard = new OutputGuard();
        const chunks = cutAt(Buffer.from(cases.map(([written]) => written).join("")), cuts);
        const results = chunks.map((chunk) => guard.push(chunk));
        const shown = Buffer.from(results.map(({ text }) => text).join(""), "latin1").toString();
        expect(shown).toBe(cases.map(([, passed]) => passed).join(""));
        expect(results.some(({ stale }) => stale)).toBe(cases.some(([, , stale]) => stale));
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test("picks out the modes that change what the terminal types", () => {
    expect(new OutputGuard().push(Buffer.from("a\x1b[?1;25;2004h")).inputModes).toBe("\x1b[?1h\x1b[?2004h");
  });
});

describe("the keyboard", () => {
  function type(...chunks: (string | Uint8Array)[]) {
    const seen: string[] = [];
    const keyboard = new Keyboard("\x1d", {
      input: ({ data, paste, report }) =>
        seen.push(`${paste ? "paste" : report ? "report" : "keys"} ${data}`),
      detach: () => seen.push("detach"),
      refuse: () => seen.push("refused"),
    });
    for (const chunk of chunks) keyboard.push(Buffer.from(chunk));
    return seen;
  }

  test("sends Escape at once, and nothing after the detach key", () => {
    expect(type("\x1b", "\x1b[I", "a\x1db")).toEqual(["keys \x1b", "report \x1b[I", "keys a", "detach"]);
  });

  test("sends a paste whole, with any detach key in it", () => {
    fc.assert(
      fc.property(CUTS, (cuts) => {
        const chunks = cutAt(Buffer.from("00~ñ\x1d\r\x1b[20 more\x1b[201~z"), cuts);
        expect(type("a\x1b[2", ...chunks)).toEqual(["keys a", "paste ñ\x1d\r\x1b[20 more", "keys z"]);
      }),
      { seed: 1 },
    );
  });

  test("refuses all of a paste that is too long", () => {
    expect(type("\x1b[200~", Buffer.alloc(MAX_INPUT_BYTES, "x"), "x\x1b[201~a")).toEqual([
      "refused",
      "keys a",
    ]);
  });

  test("ends a paste whose end never comes", () => {
    vi.useFakeTimers();
    const seen = type("\x1b[200~abc");
    vi.runAllTimers();
    vi.useRealTimers();
    expect(seen).toEqual(["paste abc"]);
  });
});
