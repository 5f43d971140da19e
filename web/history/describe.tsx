// A record in words and as an icon.
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { Check, CircleDashed, type LucideIcon, Minus, X } from "lucide-react";
import type { ReactElement } from "react";
import { type Record as LedgerRecord, Outcome, RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { shorten } from "../../proto/text.js";
import type { Tone } from "../ui/tab-status.js";

const LOOKS: Readonly<Record<Outcome, readonly [words: string, tone: Tone, icon: LucideIcon]>> = {
  [Outcome.UNSPECIFIED]: ["running", "busy", CircleDashed],
  [Outcome.RUNNING]: ["running", "busy", CircleDashed],
  [Outcome.SUCCEEDED]: ["succeeded", "live", Check],
  [Outcome.FAILED]: ["failed", "failed", X],
  [Outcome.CUT_SHORT]: ["cut short", "ended", Minus],
};
/** Of a command in a label or a list. */
const MAX_TEXT_CHARS: number = 500;

export function toneOf({ outcome }: LedgerRecord): Tone {
  return LOOKS[outcome][1];
}

export function ResultIcon({ record, size }: { record: LedgerRecord; size: number }): ReactElement {
  const [, tone, Icon] = LOOKS[record.outcome];
  return <Icon className="result-icon" data-tone={tone} size={size} strokeWidth={3} aria-hidden />;
}

export function resultOf({ outcome, exitCode }: LedgerRecord): string {
  return exitCode ? `exit ${exitCode}` : LOOKS[outcome][0];
}

/** A person at a page goes by name alone, and a tool with its kind. */
export function authorOf({ cause }: LedgerRecord): string {
  if (!cause?.author) return "";
  return cause.client === "page" ? cause.author : `${cause.author} (${cause.client})`;
}

export function textOf({ text, kind }: LedgerRecord): string {
  return shorten(text, MAX_TEXT_CHARS) || (kind === RecordKind.TURN ? "(a turn)" : "(kept out of history)");
}

/** Its result, its author and how long it took. */
export function factsOf(record: LedgerRecord): string {
  const { startTime, endTime } = record;
  const took = startTime && endTime && lengthOf(timestampMs(endTime) - timestampMs(startTime));
  return [resultOf(record), authorOf(record), took].filter(Boolean).join(" · ");
}

function lengthOf(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : clockOf(ms);
}

/** As 0:07, 12:34 or 50:00:00. */
export function clockOf(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return parts
    .slice(seconds < 3600 ? 1 : 0)
    .map((part, index) => String(part).padStart(index ? 2 : 1, "0"))
    .join(":");
}
