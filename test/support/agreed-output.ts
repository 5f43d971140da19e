// Random output that keeps clear of the differences from tmux that docs/terminal.md lists.

import fc from "fast-check";
import { hostEmulator } from "./terminals.js";
import type { Size } from "./tmux.js";

/** What a step needs to know of the terminal before it. */
interface Place extends Size {
  row: number;
  /** Equals the width while a wrap is pending. */
  col: number;
  top: number;
  bottom: number;
  origin: boolean;
  alternate: boolean;
  /** Whether the pen has a background. */
  coloured: boolean;
}

/** The bytes of a step, or false where tmux is known to differ. */
type Step = (at: Place) => string | false;

/** The bits of xterm.js's background word that are zero for the default colour. */
const COLOUR_MODE = 0x300_0000;

const csi = (body: string) => `\x1b[${body}`;
const settled = (at: Place) => at.col < at.cols;
const inRegion = (at: Place) => at.row >= at.top && at.row <= at.bottom;
/** A region below the first row must not scroll up, since tmux would save its rows. */
const mayScroll = (at: Place) => at.top === 0 || at.alternate;
const mayFeed = (at: Place) => mayScroll(at) || at.row !== at.bottom;

const count = fc.constantFrom("", "0", "1", "2", "3", "5", "30");
const oneOf = (bodies: string) => fc.constantFrom(...bodies.split(" "));
const step = <T>(values: fc.Arbitrary<T>, write: (value: T, at: Place) => string | false) =>
  values.map(
    (value): Step =>
      (at) =>
        write(value, at),
  );
const counted = (finals: string, allowed: (at: Place, n: number) => boolean) =>
  step(fc.tuple(count, oneOf(finals)), ([n, final], at) => allowed(at, Number(n) || 1) && csi(n + final));

const text = step(
  fc.stringMatching(/^[a-zé ]{1,11}$/),
  (word, at) => ((mayFeed(at) && !at.coloured) || at.col + word.length <= at.cols) && word,
);

const anyStep = fc.oneof(
  { arbitrary: text, weight: 6 },
  step(fc.constantFrom("\r\n", "\x1bE"), (bytes, at) => mayFeed(at) && bytes),
  step(fc.constantFrom("\n", "\x1bD", "\x1bM"), (bytes, at) => mayFeed(at) && settled(at) && bytes),
  step(
    fc.constantFrom("\r", "\t", "\b"),
    (bytes, at) => settled(at) && (at.col > 0 || bytes !== "\b") && bytes,
  ),
  step(fc.tuple(count, count, oneOf("H f")), ([row, col, final]) => csi(`${row};${col}${final}`)),
  counted("A B C D E F G d Z P X", settled),
  counted("@", (at, n) => at.col + 2 * n <= at.cols),
  step(fc.tuple(count, oneOf("L M")), ([n, final], at) => inRegion(at) && `${csi(n + final)}\r`),
  counted("S", mayScroll),
  counted("T", () => true),
  step(oneOf("J 0J 1J K 1K 2K"), (body, at) => settled(at) && at.row + at.col > 0 && csi(body)),
  step(oneOf("3J ?25l ?25h"), csi),
  step(
    fc.tuple(count, oneOf("2 4 5 30")),
    ([top, bottom], at) => !at.origin && top !== "0" && csi(`${top};${bottom}r`),
  ),
  step(oneOf("r ?6h ?6l"), (body, at) => !(at.origin && body === "r") && csi(body)),
  step(oneOf("m 1m 2m 3m 4m 7m 9m 22m 24m 27m 31m 94m 39m 42m 49m 38;5;208m 48;2;1;2;3m"), csi),
  step(
    fc.constantFrom("\x1b7", "\x1b8", csi("s"), csi("u")),
    (bytes, at) => settled(at) && !at.alternate && !at.origin && bytes,
  ),
  step(
    fc.constant(0),
    (_, at) => settled(at) && !at.origin && !at.coloured && csi(at.alternate ? "?1049l\x1b7" : "?1049h"),
  ),
);

/** Lists of steps. The emulator follows along only to tell which steps to leave out. */
export function agreedOutput(size: Size) {
  return fc.array(anyStep, { minLength: 1, maxLength: 120, size: "max" }).map((steps) => {
    const emulator = hostEmulator(size.cols, size.rows);
    const { buffers, handler, service } = emulator.parts.core;
    let output = "";
    for (const write of steps) {
      const { x, y, scrollTop, scrollBottom } = buffers.active;
      const place = {
        ...size,
        row: y,
        col: x,
        top: scrollTop,
        bottom: scrollBottom,
        origin: service.decPrivateModes.origin,
        alternate: buffers.active !== buffers.normal,
        coloured: (handler.getAttrData().bg & COLOUR_MODE) !== 0,
      };
      const bytes = write(place) || "";
      emulator.write(Buffer.from(bytes));
      output += bytes;
    }
    emulator.dispose();
    return output;
  });
}
