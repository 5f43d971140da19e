import type { MessageInitShape } from "@bufbuild/protobuf";
import type { SequenceCountSchema } from "../../proto/gen/troupe/v1/screen_pb.js";
import { bodyOf, createSplitter, type Ending, type Sequence, STRAY } from "./sequences.js";

export interface Histogram {
  /** Counts a chunk. A sequence that spans both phases belongs to the one in which it ends. */
  push(bytes: Uint8Array, startup: boolean): void;
  /** The rows so far, most frequent first. Their bytes add up to all that was pushed. */
  counts(): MessageInitShape<typeof SequenceCountSchema>[];
}

interface Row {
  name: string;
  startup: number;
  later: number;
  bytes: number;
}

/** The row of printable characters. An unbroken run of them is one occurrence. */
export const TEXT_ROW: string = "text";
/** Real programs use well under a hundred kinds. Further ones share the row "other". */
export const MAX_NAMED_ROWS: number = 500;
/** Longer names come only from junk, and go to "other" too. */
const MAX_NAME_LENGTH: number = 48;

const C0_NAMES: string[] =
  "NUL SOH STX ETX EOT ENQ ACK BEL BS HT LF VT FF CR SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC FS GS RS US".split(
    " ",
  );

export function createHistogram(): Histogram {
  const rows = new Map<string, Row>();
  let phase: "startup" | "later" = "startup";
  let inText = false;
  let sequenceBytes = 0;

  function count(wanted: string, occurrences: number, bytes: number): void {
    let row = rows.get(wanted);
    if (row === undefined) {
      const fits = wanted === TEXT_ROW || (rows.size < MAX_NAMED_ROWS && wanted.length <= MAX_NAME_LENGTH);
      const name = fits ? wanted : "other";
      row = rows.get(name) ?? { name, startup: 0, later: 0, bytes: 0 };
      rows.set(name, row);
    }
    if (phase === "startup") row.startup += occurrences;
    else row.later += occurrences;
    row.bytes += bytes;
    inText = wanted === TEXT_ROW;
  }

  const splitter = createSplitter({
    text: (_bytes, start, end) => count(TEXT_ROW, inText ? 0 : 1, end - start),
    control: (code, _bytes, start, end) => count(controlName(code), 1, end - start),
    part: (_sequence, _bytes, start, end) => {
      sequenceBytes += end - start;
    },
    end: (sequence, ending) => {
      count(sequenceName(sequence, ending), 1, sequenceBytes);
      sequenceBytes = 0;
    },
  });

  return {
    push(bytes: Uint8Array, startup: boolean): void {
      phase = startup ? "startup" : "later";
      splitter.push(bytes);
    },
    counts(): MessageInitShape<typeof SequenceCountSchema>[] {
      const all = [...rows.values()];
      const waiting = sequenceBytes + splitter.undecided().length;
      if (waiting > 0) all.push({ name: "unfinished", startup: 0, later: 0, [phase]: 1, bytes: waiting });
      return all
        .sort((a, b) => b.startup + b.later - a.startup - a.later || (a.name < b.name ? -1 : 1))
        .map(({ name, startup, later, bytes }) => ({
          name,
          startup: BigInt(startup),
          later: BigInt(later),
          bytes: BigInt(bytes),
        }));
    },
  };
}

function controlName(code: number): string {
  if (code === STRAY) return "stray byte";
  return C0_NAMES[code] ?? (code === 0x7f ? "DEL" : `C1 0x${code.toString(16)}`);
}

/** Parameters are left out, unless they choose the function, as a mode or the part to erase does. */
function sequenceName(sequence: Sequence, ending: Ending): string {
  const { type } = sequence;
  if (ending === "aborted") return `${type} aborted`;
  const body = bodyOf(sequence);
  if (type === "ESC") return `ESC ${spaced(body)}`;
  if (type === "OSC") return `OSC ${/^\d*/.exec(body)?.[0]}`.trimEnd();
  if (type !== "CSI" && type !== "DCS") return type;
  const head = /^([<=>?]?)([\d:;]*)([ -/]*[@-~])/.exec(body);
  if (head === null) return `${type} malformed`;
  const [, prefix, parameters, final] = head as unknown as [string, string, string, string];
  let name: string = prefix === "" ? type : `${type} ${prefix}`;
  if (type === "CSI" && parameters !== "") {
    if (final === "h" || final === "l") name += ` ${parameters}`;
    else if ("Jnt".includes(final)) name += ` ${Number.parseInt(parameters, 10) || 0}`;
  }
  return `${name} ${spaced(final)}`;
}

function spaced(bytes: string): string {
  return bytes.length === 1 ? bytes : [...bytes].map((byte) => (byte === " " ? "SP" : byte)).join(" ");
}
