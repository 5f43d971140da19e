import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { SCROLLBACK_ROWS } from "./contenders/contender.js";
import { GENERATORS, type Kind } from "./generators.js";
import { quote } from "./processes.js";
import type { View } from "./view.js";

export const MB = 1e6;

/** How much of a file's end must be on the screen after it. */
const ENDING_CHARS = 200;

/** A file of terminal output. */
export interface Workload {
  /** Such as "50 MB, plain". */
  name: string;
  path: string;
  /** The command that prints it. */
  cat: string;
  bytes: number;
  /** Its last visible characters, as `essence` gives them. */
  ending: string;
  /** The rows of scrollback that it leaves at least. */
  history: number;
}

/** Makes each file once a run. */
export class Workloads {
  private readonly made = new Map<string, Promise<Workload>>();
  private files = 0;

  constructor(private readonly folder: string) {}

  /** Seeded output of at least this size. */
  generated(kind: Kind, bytes: number) {
    let size = 0;
    return this.generate(`${sizeName(bytes)}, ${kind}`, kind, (piece) => {
      size += Buffer.byteLength(piece);
      return size >= bytes;
    });
  }

  /** A scrollback's worth of coloured lines. */
  scrollback() {
    let lines = 0;
    return this.generate("10,000 coloured lines", "coloured", () => ++lines === SCROLLBACK_ROWS);
  }

  /** Any other output, which must end with a screen of ordinary lines. */
  async save(name: string, text: string): Promise<Workload> {
    const path = join(this.folder, `${++this.files}.out`);
    await writeFile(path, text);
    const lastLines = text
      .slice(-50 * ENDING_CHARS)
      .split("\n")
      .slice(-20)
      .join("\n");
    const ending = essence(stripVTControlCharacters(lastLines)).slice(-ENDING_CHARS);
    assert(ending, `${name} ends with nothing to recognize it by`);
    const lines = text.split("\n", 2 * SCROLLBACK_ROWS).length;
    const history = Math.min(SCROLLBACK_ROWS, Math.max(0, lines - 100));
    return { name, path, cat: `cat ${quote(path)}`, bytes: Buffer.byteLength(text), ending, history };
  }

  private generate(name: string, kind: Kind, isLast: (piece: string) => boolean) {
    if (!this.made.has(name)) {
      const pieces: string[] = [];
      for (const piece of GENERATORS[kind]()) {
        pieces.push(piece);
        if (isLast(piece)) break;
      }
      this.made.set(name, this.save(name, pieces.join("")));
    }
    return this.made.get(name)!;
  }
}

export function sizeName(bytes: number) {
  if (bytes >= 1000 * MB) return `${bytes / (1000 * MB)} GB`;
  return bytes >= MB ? `${bytes / MB} MB` : `${bytes / 1000} kB`;
}

/** Visible ASCII alone, since terminals differ in how they wrap, and in how they hold tabs and combining marks. */
function essence(text: string) {
  return text.replace(/[^!-~]+/g, "");
}

export function assertEndsWith(screen: string[], workload: Workload) {
  assert(
    essence(screen.join("")).includes(workload.ending),
    `the end of "${workload.name}" is not on the screen:\n${screen.join("\n")}`,
  );
}

/** Times `cat` of a file in a page, and checks the screen and the scrollback that it leaves. */
export async function catInPage(view: View, workload: Workload) {
  await view.erase();
  const ms = await view.run(workload.cat);
  assertEndsWith(await view.screen(), workload);
  await view.holdsHistory(workload.history);
  return ms;
}
