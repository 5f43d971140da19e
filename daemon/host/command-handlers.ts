import { type Duration, durationMs } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import { type Entry, eventOf } from "../../proto/events.js";
import type { HostService } from "../../proto/gen/troupe/host/v1/host_pb.js";
import type { RunCommandRequest } from "../../proto/gen/troupe/v1/command_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { type Event, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import type { Handlers } from "../../proto/tunnel/callee.js";
import type { Recording } from "./recording.js";
import type { HostSessions } from "./sessions.js";
import { keptSizeSince, sizeAt } from "./size-at.js";

type CommandHandlers = Pick<Handlers<typeof HostService>, "runCommand" | "waitCommand" | "interruptCommand">;

export function commandHandlers(sessions: HostSessions): CommandHandlers {
  /** A command's events: the mark before `offset`, and all up to the next mark or the deadline. */
  async function* follow(
    sessionId: string,
    offset: number,
    deadline: number,
    signal: AbortSignal,
  ): AsyncGenerator<{ event: Event }> {
    const endings = sessions.live(sessionId)?.commands?.handover.endings;
    const recording = await sessions.open(sessionId, signal);
    const missing = (): Error =>
      refusal(ErrorReason.NO_COMMAND_THERE, `no retained command starts at offset ${offset}`);
    if (offset < 1 || offset > recording.journal.end) throw missing();
    for await (const entry of followUntil(recording, offset - 1, deadline, signal)) {
      const { kind } = entry;
      const first = entry.offset < offset;
      if (first && (kind.case !== "mark" || kind.value.kind !== MarkKind.OUTPUT)) throw missing();
      const ending = kind.case === "gap" ? endings?.get(offset) : undefined;
      if (ending && ending.offset < entry.next) {
        yield { event: eventOf({ ...entry, next: ending.offset }) };
        yield { event: eventOf(ending) };
        return;
      }
      yield { event: eventOf(entry) };
      if (!first && kind.case === "mark") return;
      if (first && !keptSizeSince(recording, offset)) {
        const value = await sizeAt(recording, offset);
        yield { event: eventOf({ ...entry, offset, kind: { case: "resize", value } }) };
      }
    }
  }

  return {
    runCommand: async function* ({ request, cause }, { signal }) {
      const { sessionId, command, timeout } = request as RunCommandRequest;
      const deadline = deadlineOf(timeout);
      const live = sessions.live(sessionId);
      if (!live) throw refusal(ErrorReason.SESSION_ENDED, `session ${sessionId} has ended`);
      if (!live.commands) {
        const message = `session ${sessionId} is not an interactive bash, zsh or fish, so it has no shell marks`;
        throw refusal(ErrorReason.NO_SHELL_MARKS, message);
      }
      const offset = await live.commands.run(command, cause, timeout ? durationMs(timeout) : 0, signal);
      yield* follow(sessionId, offset, deadline, signal);
    },

    waitCommand: ({ sessionId, startOffset, timeout }, { signal }) =>
      follow(sessionId, Number(startOffset), deadlineOf(timeout), signal),

    interruptCommand: ({ sessionId, startOffset }) => ({
      interrupted: sessions.live(sessionId)?.commands?.handover.interrupt(Number(startOffset)) ?? false,
    }),
  };
}

function deadlineOf(timeout: Duration | undefined): number {
  return performance.now() + ((timeout && durationMs(timeout)) || Number.POSITIVE_INFINITY);
}

/** All that is recorded by the deadline, however long the reader takes over it. */
async function* followUntil(
  recording: Recording,
  since: number,
  deadline: number,
  signal: AbortSignal,
): AsyncGenerator<Entry> {
  const { journal, grown } = recording;
  let until = Number.POSITIVE_INFINITY;
  const expire = (): void => {
    until = journal.end;
    grown.notify();
  };
  const timer = Number.isFinite(deadline)
    ? setTimeout(expire, Math.max(0, deadline - performance.now()))
    : undefined;
  try {
    for (let offset = since; ; ) {
      for await (const entry of recording.follow(offset, Math.min(until, journal.end), signal)) {
        offset = entry.next;
        yield entry;
      }
      if (offset >= until || (recording.ended && offset === journal.end)) return;
      if (offset === journal.end) await grown.next(signal);
    }
  } finally {
    clearTimeout(timer);
  }
}
