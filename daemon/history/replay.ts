import type { MessageInitShape } from "@bufbuild/protobuf";
import type {
  GetTimelineResponseSchema,
  ReplayResponseSchema,
} from "../../proto/gen/troupe/page/v1/replay_pb.js";
import { KIB } from "../../proto/limits.js";
import { advance, type Clock, timeOf } from "../../proto/replay-clock.js";
import { startOf } from "../../proto/text.js";
import { captureHistory, captureState } from "../terminal/snapshot.js";
import { inTurns } from "../turns.js";
import { Playhead } from "./playhead.js";
import { startedBy, type Tape } from "./tape.js";

/** What the page parses at most after a seek, until a long journal makes the stops too many. */
const STOP_BYTES: bigint = BigInt(32 * KIB);
const MAX_STOPS: number = 4096;
/** With their texts cut, they fit in one response. */
const MAX_COMMANDS: number = 5000;
const MAX_TEXT_CHARS: number = 200;

type Moment = Clock & { readonly offset: bigint; readonly text?: string };
type Step = MessageInitShape<typeof ReplayResponseSchema>;

export async function readTimeline(tape: Tape): Promise<MessageInitShape<typeof GetTimelineResponseSchema>> {
  let stops: Moment[] = [];
  const commands: Moment[] = [];
  let spacing = STOP_BYTES;
  let end: Moment | undefined;
  let expired = false;
  for await (const event of tape.events(0n)) {
    expired ||= event.kind.case === "gap";
    if (event.kind.case === "gap") continue;
    const before = end ?? { offset: event.offset, timeMs: timeOf(event), activeMs: 0 };
    const last = stops.at(-1);
    if (!last || before.offset - last.offset >= spacing) stops.push(before);
    if (stops.length > MAX_STOPS) {
      stops = stops.filter((_, index) => index % 2 === 0);
      spacing *= 2n;
    }
    const { timeMs, activeMs } = advance(before, timeOf(event));
    end = { offset: event.nextOffset, timeMs, activeMs };
    const text = startedBy(event);
    if (text !== undefined && commands.push({ ...end, text: startOf(text, MAX_TEXT_CHARS) }) > MAX_COMMANDS)
      commands.shift();
  }
  return { stops, commands, end, expired };
}

export async function* replay(tape: Tape, start: bigint, end: bigint): AsyncGenerator<Step> {
  let offset = yield* screenAt(tape, start);
  for await (const event of tape.events(offset, end)) {
    // More may have been trimmed while the screen was made.
    if (event.nextOffset <= offset) continue;
    if (event.kind.case === "gap") offset = yield* screenAt(tape, event.nextOffset);
    else yield { kind: { case: "event", value: event } };
  }
}

/** Returns the screen's offset. */
async function* screenAt(tape: Tape, wanted: bigint): AsyncGenerator<Step, bigint> {
  const { emulator, offset } = await Playhead.at(tape, wanted);
  const state = await inTurns(captureState(emulator));
  yield { kind: { case: "snapshot", value: { offset, data: state, historyFollows: true } } };
  for (const data of await inTurns(captureHistory(emulator)))
    yield { kind: { case: "history", value: { offset, data } } };
  yield { kind: { case: "history", value: { offset, last: true } } };
  return offset;
}
