// Reads what an agent says of itself: program status reports (OSC 7501), or else its title.
// It looks at the bytes as they arrive, so it is ahead of the emulator and sees what a flood's skimming skips.
import type { TitleSignals } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { KIB } from "../../proto/limits.js";

const STATES: readonly ["blocked", "working", "error", "done", "idle"] = [
  "blocked",
  "working",
  "error",
  "done",
  "idle",
];

export interface Signal {
  readonly state: (typeof STATES)[number];
  readonly need: string;
  readonly message: string;
  /** A title says less than a report: it can say idle behind a dialog. */
  readonly source: "report" | "title";
}

/** Takes output, cut anywhere, and gives the agent's signal after each sequence that bears on it. */
export type SignalReader = (bytes: Uint8Array) => (Signal | undefined)[];

const ESC: number = 0x1b;
const START: Buffer = Buffer.from("\x1b]");
/** A longer sequence is ignored whole. */
const MAX_SEQUENCE_BYTES: number = 4 * KIB;
/** A program reports on each of its tasks under an id. Past this many, the oldest is forgotten. */
const MAX_RECORDS: number = 64;
const MAX_MESSAGE_CHARS: number = 500;
const NEEDS: readonly string[] = ["permission", "question", "auth"];
const NOTHING: Buffer = Buffer.alloc(0);

export function createSignalReader(titles: TitleSignals | undefined): SignalReader {
  const records = new Map<string, Signal>();
  let titled: Signal | undefined;
  let held = NOTHING;

  /** Returns whether the sequence was a signal. */
  function read(sequence: string): boolean {
    const [, code, body = ""] = /^(0|2|7501);(.*)$/s.exec(sequence) ?? [];
    if (code === "7501") return report(body);
    if (!code || !titles) return false;
    const state = (["blocked", "working", "idle"] as const).find((each) =>
      titles[each].some((start) => body.startsWith(start)),
    );
    titled = state && { state, need: "", message: "", source: "title" };
    return true;
  }

  function report(body: string): boolean {
    const fields = new Map(body.split(":").map((pair) => pair.split("=", 2) as [string, string]));
    const id = fields.get("id") ?? "";
    if (fields.get("state") === "clear") {
      for (const key of records.keys())
        if (!id || key === id || key.startsWith(`${id}/`)) records.delete(key);
      return true;
    }
    const state = STATES.find((each) => each === fields.get("state"));
    if (!state) return false;
    const need = NEEDS.find((each) => each === fields.get("kind")) ?? "";
    const words = Buffer.from(fields.get("msg") ?? "", "base64")
      .toString()
      .replace(/\p{Cc}/gu, " ");
    records.set(id, {
      state,
      need,
      message: [...words].slice(0, MAX_MESSAGE_CHARS).join(""),
      source: "report",
    });
    if (records.size > MAX_RECORDS) records.delete([...records.keys()].find(Boolean) as string);
    return true;
  }

  /** A task that is blocked blocks the agent. Otherwise the program's own record speaks for it. */
  function current(): Signal | undefined {
    const [urgent] = [...records.values()].sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state));
    return urgent?.state === "blocked" ? urgent : (records.get("") ?? urgent ?? titled);
  }

  return (chunk) => {
    const bytes =
      held.length > 0
        ? Buffer.concat([held, chunk])
        : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const signals: (Signal | undefined)[] = [];
    let rest = bytes.at(-1) === ESC ? bytes.length - 1 : bytes.length;
    for (let start = bytes.indexOf(START); start >= 0; start = bytes.indexOf(START, start + START.length)) {
      const body = bytes.subarray(start + START.length, start + MAX_SEQUENCE_BYTES);
      const end = body.findIndex((byte) => byte === 0x07 || byte === ESC);
      if (end >= 0 && read(body.toString("utf8", 0, end))) signals.push(current());
      else if (end < 0 && bytes.length - start < MAX_SEQUENCE_BYTES) rest = start;
    }
    held = rest < bytes.length ? Buffer.from(bytes.subarray(rest)) : NOTHING;
    return signals;
  };
}
