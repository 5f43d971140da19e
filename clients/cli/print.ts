import { type DescMessage, type MessageShape, toJsonString } from "@bufbuild/protobuf";

/** Controls, and the marks that reorder the text around them. */
const UNSAFE: RegExp = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\x1b": "\\e" };

/** Writes to standard output, at its reader's pace. Rejects with EPIPE once the reader has left. */
export function write(data: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(data, (error) => (error ? reject(error) : resolve()));
  });
}

export function printLines(lines: readonly string[]): Promise<void> {
  return write(lines.map((line) => `${line}\n`).join(""));
}

/** One line of protobuf JSON. Empty fields are written too, so that a script need not know their defaults. */
export function printJson<D extends DescMessage>(schema: D, message: MessageShape<D>): Promise<void> {
  return printLines([toJsonString(schema, message, { alwaysEmitImplicit: true }).replace(UNSAFE, codeOf)]);
}

/** Tells the user something, on standard error. */
export function note(message: string): void {
  process.stderr.write(`troupe: ${message.split("\n").map(plain).join("\n")}\n`);
}

/** Resolves once all that was written has left the process. */
export async function flush(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength > 0) await new Promise((resolve) => stream.write("", resolve));
  }
}

/** Text from a program or a file name, made safe for a terminal and kept to one line. */
export function plain(text: string): string {
  return text.replace(UNSAFE, (character) => NAMED[character] ?? codeOf(character));
}

function codeOf(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Prints rows in aligned columns. Every cell is made `plain`. */
export async function printTable(rows: readonly (readonly string[])[]): Promise<void> {
  const cells = rows.map((row) => row.map(plain));
  const widthOf = await measurer(cells.flat().join(""));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const pad = (cell: string, column: number): string =>
    cell + " ".repeat((widths[column] ?? 0) - widthOf(cell));
  await printLines(cells.map((row) => row.map(pad).join("  ").trimEnd()));
}

/** Loading Unicode's tables would slow every `troupe ls`, so ASCII does without them. */
async function measurer(text: string): Promise<(cell: string) => number> {
  return /^[ -~]*$/.test(text) ? (cell) => cell.length : (await import("string-width")).default;
}
