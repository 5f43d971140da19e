import type { Entry } from "../../proto/events.js";
import { KIB, MIB } from "../../proto/limits.js";
import { joinInSteps } from "../join-in-steps.js";
import { applyEvent } from "../terminal/apply-event.js";
import type { Emulator } from "../terminal/emulator.js";
import { writeBacklog } from "../terminal/skim.js";
import { captureState, restore } from "../terminal/snapshot.js";

/** Output this large starts a stretch of its own, at the cost of a snapshot. */
const STRETCH_BYTES: number = 64 * KIB;
/** Room for the largest batch and more. Past it, the scrollback is worked out at once. */
const MAX_KEPT_BYTES: number = 16 * MIB;
/** What a kept event costs beside its output. */
const EVENT_BYTES: number = 256;

type Step = Uint8Array | Entry;

/** A viewport, and what has happened since. */
interface Stretch {
  /** Its place in the journal. */
  readonly offset: number;
  readonly state: Uint8Array;
  readonly steps: Step[];
  bytes: number;
  /** It pushed at least this many rows into the scrollback. */
  scrolls: number;
}

/**
 * Applies a journal's entries to an emulator. Under a flood it keeps only the viewport exact, and owes the
 * scrollback: it keeps the output that fills it, which is parsed once, when someone wants the history.
 */
export class Playback {
  /** While the scrollback is owed, these fill it whole. Otherwise there are none. */
  private stretches: Stretch[] = [];

  constructor(private readonly emulator: Emulator) {}

  get owing(): boolean {
    return this.emulator.scrollback.owed;
  }

  /** The offset of the oldest output that it still refers to, if any. */
  get keptFrom(): number | undefined {
    return this.stretches[0]?.offset;
  }

  *output(bytes: Uint8Array, offset: number): Generator<void, void> {
    if (bytes.length >= STRETCH_BYTES) {
      const state = yield* captureState(this.emulator);
      this.stretches.push({ offset, state, steps: [], bytes: 0, scrolls: 0 });
    }
    const scrolls = yield* writeBacklog(this.emulator, bytes, this.stretches.length > 0);
    yield* this.keep(bytes, bytes.length, scrolls);
  }

  *event(entry: Entry): Generator<void, void> {
    if (entry.kind.case === "resize") yield* this.settle();
    yield* this.apply(entry);
    yield* this.keep(entry, 0, 0);
  }

  /** Works out the scrollback, if it is owed. The rest of the emulator ends as it was. */
  *settle(): Generator<void, void> {
    const { emulator, stretches } = this;
    this.stretches = [];
    if (!stretches[0]) return;
    emulator.scrollback.retire();
    yield* restore(emulator, stretches[0].state, []);
    emulator.parts.replaying = true;
    try {
      const steps = stretches.flatMap((stretch) => stretch.steps);
      let run: Uint8Array[] = [];
      for (const [index, step] of steps.entries()) {
        if (!(step instanceof Uint8Array)) yield* this.apply(step);
        else if (run.push(step) && !(steps[index + 1] instanceof Uint8Array)) {
          yield* writeBacklog(emulator, yield* joinInSteps(run));
          run = [];
        }
      }
    } finally {
      emulator.parts.replaying = false;
    }
  }

  private *keep(step: Step, bytes: number, scrolls: number): Generator<void, void> {
    if (!this.owing) this.stretches = [];
    const { stretches } = this;
    const last = stretches.at(-1);
    if (!last) return;
    last.steps.push(step);
    last.bytes += bytes + EVENT_BYTES;
    last.scrolls += scrolls;
    let later = stretches.reduce((sum, stretch) => sum + stretch.scrolls, 0);
    while (stretches[0] && later - stretches[0].scrolls >= this.emulator.scrollback.length) {
      later -= (stretches.shift() as Stretch).scrolls;
    }
    const kept = stretches.reduce((sum, stretch) => sum + stretch.bytes, 0);
    if (kept > MAX_KEPT_BYTES) yield* this.settle();
  }

  private *apply({ kind, next }: Entry): Generator<void, void> {
    yield* applyEvent(this.emulator, kind, next);
    yield;
  }
}
