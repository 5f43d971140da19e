import { setTimeout } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { durationMs } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import { eventOf } from "../../proto/events.js";
import { expressly } from "../../proto/express.js";
import type { HostService } from "../../proto/gen/troupe/host/v1/host_pb.js";
import type { PromptRequest } from "../../proto/gen/troupe/v1/agent_service_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { SizeSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import type { SendInputRequest } from "../../proto/gen/troupe/v1/session_service_pb.js";
import { DEFAULT_GRACE_MS } from "../../proto/limits.js";
import type { Handlers } from "../../proto/tunnel/callee.js";
import { fingerprint } from "../fingerprint.js";
import { captureState } from "../terminal/snapshot.js";
import { commandHandlers } from "./command-handlers.js";
import type { Frame } from "./feed.js";
import { readCheckpoint } from "./journal/checkpoint.js";
import type { LiveSession } from "./live-session.js";
import { prompt } from "./prompt-call.js";
import { screenText } from "./read-screen.js";
import type { HostSessions } from "./sessions.js";
import { sizeAt } from "./size-at.js";
import { Viewer } from "./viewer.js";

/** Between two batches of statuses, so that a storm of titles is a trickle for the daemon. */
const STATUS_PACE_MS: number = 10;

const BUILD: string = fingerprint(new URL(import.meta.url));

/** `quit` ends the process once the call has been answered. */
export function hostHandlers(sessions: HostSessions, quit: () => void): Handlers<typeof HostService> {
  function requireLive(id: string): LiveSession {
    const live = sessions.live(id);
    if (!live) throw refusal(ErrorReason.SESSION_ENDED, `session ${id} has ended`);
    return live;
  }

  return {
    ...commandHandlers(sessions),

    watch: async function* (_request, { signal }) {
      const live = sessions.allLive().map(({ recording }) => recording.status);
      for await (const statuses of sessions.statuses.batches(live, signal)) {
        yield { statuses, pid: process.pid, build: BUILD };
        await setTimeout(STATUS_PACE_MS);
      }
    },

    start: (request) => sessions.start(request),

    describe: async ({ sessionId }, { signal }) => {
      const recording = await sessions.open(sessionId, signal);
      await recording.screen.read(() => {});
      return recording.status;
    },

    stop: async ({ sessionId, grace }, { signal }) => {
      const recording = await sessions.open(sessionId, signal);
      const survivors = await sessions.live(sessionId)?.stop(grace ? durationMs(grace) : DEFAULT_GRACE_MS);
      return { ...recording.status, survivors: survivors ?? [] };
    },

    resize: async ({ sessionId, cols, rows }) => {
      const { screen } = requireLive(sessionId).recording;
      while (!screen.takesResize) await screen.read(() => {});
      const live = requireLive(sessionId);
      live.sizes.override(create(SizeSchema, { cols, rows }));
      return live.recording.status;
    },

    remove: async ({ sessionId }) => {
      await sessions.remove(sessionId);
      return {};
    },

    sendInput: async (relayed, { signal }) => {
      const request = relayed.request as SendInputRequest;
      const { keyboard } = requireLive(request.sessionId);
      const { clientId } = request;
      const sequence = Number(request.sequence);
      if (sequence > 0) await keyboard.order.awaitTurn(clientId, sequence, request.data.length, signal);
      const { offset, read } = keyboard.type({ ...request, cause: relayed.cause }, clientId, sequence);
      await read;
      return { offset: BigInt(offset) };
    },

    prompt: (relayed, { signal }) => {
      const request = relayed.request as PromptRequest;
      return prompt(request, relayed.cause, requireLive(request.sessionId), signal);
    },

    readScreen: async (request, { signal }) =>
      screenText((await sessions.openScreen(request.sessionId, signal)).screen, request),

    peekScreen: async ({ sessionId }, { signal }) => {
      const { screen } = await sessions.openScreen(sessionId, signal);
      return screen.scan(function* (emulator, offset) {
        return { offset: BigInt(offset), data: yield* captureState(emulator) };
      }, true);
    },

    watchScreen: async function* (request, { signal }) {
      const recording = await sessions.openScreen(request.sessionId, signal);
      for (;;) {
        const { ended, screen } = recording;
        const text = await screenText(screen, request, true);
        yield text;
        if (ended) return;
        while (!recording.ended && text.offset === BigInt(recording.journal.end))
          await recording.grown.next(signal);
      }
    },

    awaitIdle: async ({ sessionId, condition }, { signal }) => {
      const recording = await sessions.open(sessionId, signal);
      await recording.idle(condition.case === "idle" ? durationMs(condition.value) : 0, signal);
      return { offset: BigInt(recording.journal.end) };
    },

    streamEvents: async function* ({ sessionId, since, recordedOnly }, { signal }) {
      const recording = await sessions.open(sessionId, signal);
      const until = recordedOnly ? recording.journal.end : undefined;
      for await (const entry of recording.follow(Number(since), until, signal))
        yield { event: eventOf(entry) };
    },

    attach: (requests, { signal }) =>
      expressly<Frame>(async function* (offer) {
        const iterator = requests[Symbol.asyncIterator]();
        const first = await iterator.next();
        if (first.done || first.value.request?.kind.case !== "start") {
          throw refusal(ErrorReason.INVALID_REQUEST, "the first message of Attach is a start");
        }
        const start = first.value.request.kind.value;
        const recording = await sessions.openScreen(start.sessionId, signal);
        signal.throwIfAborted();
        const viewer = new Viewer(
          start,
          first.value.cause,
          recording,
          sessions.live(start.sessionId),
          signal,
        );
        void viewer.listen(iterator, requests);
        yield* viewer.frames(offer);
      }),

    readActivity: async ({ sessionId, since }, { signal }) => {
      const { activity, journal } = await sessions.open(sessionId, signal);
      const events = await activity.read(Number(since));
      return { ...events, retainedFrom: BigInt(journal.start), journalEnd: BigInt(journal.end) };
    },

    readCheckpoint: async function* ({ sessionId, after, atMost }, { signal }) {
      const { journal } = await sessions.openScreen(sessionId, signal);
      const checkpoint = await readCheckpoint(journal.folder, (offset) => offset > after && offset <= atMost);
      if (!checkpoint) return;
      yield { offset: checkpoint.offset, state: checkpoint.state };
      for (const part of checkpoint.history) yield { history: [part] };
    },

    readSize: async ({ sessionId, offset }, { signal }) =>
      sizeAt(await sessions.open(sessionId, signal), Number(offset)),

    listActivity: () => {
      const statuses = sessions.allLive().map(({ recording }) => recording.status);
      return {
        ends: Object.fromEntries(statuses.map(({ sessionId, activityEnd }) => [sessionId, activityEnd])),
      };
    },

    quit: async () => {
      await Promise.all(
        sessions.allLive().map(async (live) => {
          await live.stop(DEFAULT_GRACE_MS);
          if (live.recording.ended) await live.lastTry();
        }),
      );
      setImmediate(quit);
      return {};
    },
  };
}
