import {
  type ActorRefFrom,
  and,
  assertEvent,
  assign,
  enqueueActions,
  not,
  or,
  raise,
  type SnapshotFrom,
  setup,
  stateIn,
} from "xstate";
import { type AttemptReport, clipboardAttemptMachine } from "./clipboard-attempt.js";
import type { TabContext, TabEvent } from "./tab-schema.js";

/** Far more than a person leaves unfinished, so only a clipboard that never answers reaches it. */
const MAX_ATTEMPTS: number = 64;

const tab = setup({
  types: {
    input: {} as Pick<TabContext, "sessionId" | "origin">,
    context: {} as TabContext,
    events: {} as TabEvent | AttemptReport | { type: "start.due" },
  },
  actors: { clipboardAttempt: clipboardAttemptMachine },
  guards: {
    hasNoSession: ({ context }) => context.sessionId === "",
    hasSelection: ({ context }) => context.selection !== null,
    hasUnfinishedCopy: ({ context }) => context.attempts.some(({ kind }) => kind === "copy"),
    hasRoomForAttempt: ({ context }) => context.attempts.length < MAX_ATTEMPTS,
    isHidden: stateIn({ visibility: "hidden" }),
    isPointerDown: stateIn({ pointer: "down" }),
    isScrolledUp: stateIn({ scroll: "scrolledUp" }),
    isOnScreen: stateIn({ visibility: "shown", page: "foreground" }),
    isFocusedAndLive: stateIn({ visibility: { shown: "focused" }, page: "foreground", link: "live" }),
    takesInput: ({ context }) => context.sessionId !== "" && context.ending === null,
    isNotRemoved: ({ context }) => context.ending?.outcome !== "removed",
    isNewEnding: ({ context: { sessionId, ending }, event }) =>
      sessionId !== "" && event.type === "session.ended" && event.outcome !== ending?.outcome,
    isRenewable: ({ context: { origin, ending } }) =>
      origin === "new" && ending?.outcome === "clean" && ending.program !== "task",
    namesOwnAttempt: ({ context, event }) =>
      "attemptId" in event && context.attempts.some(({ id }) => id === event.attemptId),
    copiedThisSelection: ({ context, event }) =>
      event.type === "copy.succeeded" && event.selectionId === context.selection?.id,
  },
  actions: {
    // The page provides these two.
    startSession: () => {},
    clearHighlight: () => {},
    showSession: assign(({ event }) => {
      assertEvent(event, ["session.started", "session.replaced"]);
      return { sessionId: event.sessionId, ending: null };
    }),
    recordEnding: assign(({ event }) => {
      assertEvent(event, "session.ended");
      return { ending: { outcome: event.outcome, program: event.program } };
    }),
    requestAutomaticStart: raise({ type: "start.due" }),
    keepSelection: assign(({ event }) => {
      assertEvent(event, "selection.made");
      return { selection: event.selection };
    }),
    releaseSelection: assign({ selection: null }),
    refusePaste: assign(({ context }) => ({
      notice: context.sessionId === "" || context.ending ? "pasteWithoutSession" : "pasteRefused",
    })),
    sayInputWasLost: assign({ notice: "inputLost" }),
    clearNotice: assign({ notice: null }),
    beginAttempt: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, [
        "copy.requested",
        "output.copyRequested",
        "paste.requested",
        "program.copyRequested",
      ]);
      const { attemptId } = event;
      const kind = event.type === "paste.requested" ? "paste" : "copy";
      const gesture = "gesture" in event ? event.gesture : "program";
      const selectionId = event.type === "copy.requested" ? (context.selection?.id ?? null) : null;
      enqueue.assign({ attempts: [...context.attempts, { id: attemptId, kind }], notice: null });
      enqueue.spawnChild("clipboardAttempt", {
        id: attemptId,
        input: { attemptId, kind, gesture, selectionId, sessionId: context.sessionId },
      });
    }),
    passToAttempt: enqueueActions(({ event, enqueue }) => {
      if ("attemptId" in event) enqueue.sendTo(event.attemptId, event);
    }),
    passToPastes: enqueueActions(({ context, event, enqueue }) => {
      for (const { id, kind } of context.attempts) if (kind === "paste") enqueue.sendTo(id, event);
    }),
    showRecovery: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, "copy.blocked");
      if (context.recoveryId) enqueue.sendTo(context.recoveryId, { type: "recovery.superseded" });
      enqueue.assign({ recoveryId: event.attemptId, notice: null });
    }),
    endAttempt: enqueueActions(({ context, event, enqueue }) => {
      if (!("actorId" in event)) return;
      enqueue.stopChild(event.actorId);
      enqueue.assign({
        attempts: context.attempts.filter(({ id }) => id !== event.actorId),
        recoveryId: context.recoveryId === event.actorId ? null : context.recoveryId,
        notice: event.output.notice ?? context.notice,
      });
    }),
  },
}).extend({
  guards: {
    isHeld: or(["hasSelection", "hasUnfinishedCopy", "isPointerDown", "isScrolledUp"]),
    isReleased: not(or(["hasSelection", "hasUnfinishedCopy", "isPointerDown", "isScrolledUp"])),
    isReturnToCleanExit: and(["isHidden", "isRenewable"]),
    mayCopy: and(["hasSelection", "hasRoomForAttempt"]),
    mayPaste: and(["takesInput", "hasRoomForAttempt"]),
    programMayCopy: and(["isFocusedAndLive", "hasRoomForAttempt"]),
  },
});

/** Exactly these end a selection, live or retained. */
const INVALIDATIONS = {
  "pointer.pressed": {
    // The gesture itself deals with the highlight, since a Shift-click extends it.
    target: "none",
    description: "A new click or drag in the terminal drops the selection.",
  },
  "key.pressed": {
    target: "none",
    actions: "clearHighlight",
    description: "A terminal key that is neither a modifier nor copy drops the selection.",
  },
  "paste.accepted": {
    target: "none",
    actions: "clearHighlight",
    description: "An accepted paste drops the selection.",
  },
  "renderer.replaced": {
    target: "none",
    description: "The selection belonged to a renderer that was replaced.",
  },
  "session.replaced": {
    target: "none",
    actions: "clearHighlight",
    description: "The selection belonged to a session that was restarted.",
  },
} as const;

const RESTART = { guard: "isNotRemoved", target: "starting" } as const;
const TO_ATTEMPT = { guard: "namesOwnAttempt", actions: "passToAttempt" } as const;
const TO_PASTES = { actions: "passToPastes" } as const;

/**
 * One window's view of one session at a time. The page runs it and sends each event on to the
 * daemon's copy, so it has no timer and no effect that the two could see differently.
 */
export const tabMachine = tab.createMachine({
  id: "tab",
  context: ({ input }) => ({
    ...input,
    ending: null,
    selection: null,
    attempts: [],
    recoveryId: null,
    notice: null,
  }),
  type: "parallel",
  states: {
    launch: {
      initial: "idle",
      states: {
        idle: {
          always: { guard: "hasNoSession", target: "starting" },
          on: { "restart.requested": RESTART, "start.due": "waiting" },
        },
        waiting: {
          description: "An automatic start waits for whatever holds the view.",
          always: { guard: "isReleased", target: "starting" },
          on: { "restart.requested": RESTART, "tab.hidden": "idle" },
        },
        starting: {
          entry: "startSession",
          on: {
            "start.failed": "failed",
            "session.started": { guard: "hasNoSession", target: "idle", actions: "showSession" },
          },
        },
        failed: { on: { "restart.requested": RESTART } },
      },
      on: { "session.replaced": { target: ".idle", actions: "showSession" } },
    },

    link: {
      initial: "detached",
      states: {
        detached: { on: { "link.opening": "attaching" } },
        attaching: { on: { "link.opened": "live", "link.lost": "reconnecting" } },
        live: { on: { "link.lost": "reconnecting", "renderer.replaced": "attaching" } },
        reconnecting: { on: { "link.opened": "live" } },
        ended: {
          initial: "unseen",
          states: {
            unseen: { always: { guard: "isOnScreen", target: "seen" } },
            seen: { on: { "tab.shown": { guard: "isReturnToCleanExit", actions: "requestAutomaticStart" } } },
          },
        },
      },
      on: {
        "session.ended": { guard: "isNewEnding", target: ".ended", actions: "recordEnding" },
        "session.replaced": ".detached",
      },
    },

    view: {
      initial: "following",
      states: {
        following: { on: { "replay.arrived": { guard: "isHeld", target: "heldBack" } } },
        heldBack: {
          description: "Catching up would rewrite what the user is reading. The program runs on.",
          always: { guard: "isReleased", target: "following" },
          on: { "session.replaced": "following", "renderer.replaced": "following" },
        },
      },
    },

    selection: {
      initial: "none",
      states: {
        none: { entry: "releaseSelection" },
        live: {
          initial: "uncopied",
          states: {
            uncopied: {
              on: {
                "selection.hidden": {
                  target: "#retained",
                  description:
                    "A mouse report, a resize or the program removed the highlight. The text is kept.",
                },
                "copy.succeeded": { guard: "copiedThisSelection", target: "copied" },
              },
            },
            copied: { description: "Stays for as long as it is visible." },
          },
          on: {
            ...INVALIDATIONS,
            "selection.hidden": {
              target: "none",
              description: "The selection had been copied, and now its highlight is gone too.",
            },
          },
        },
        retained: {
          id: "retained",
          description: "The highlight is gone, and its text can still be copied.",
          on: {
            ...INVALIDATIONS,
            "copy.succeeded": {
              guard: "copiedThisSelection",
              target: "none",
              description: "A successful copy uses up a selection that is no longer visible.",
            },
          },
        },
      },
      on: { "selection.made": { target: ".live", actions: "keepSelection" } },
    },

    clipboard: {
      description: "Each gesture is a child actor.",
      on: {
        "copy.requested": { guard: "mayCopy", actions: "beginAttempt" },
        "output.copyRequested": { guard: "hasRoomForAttempt", actions: "beginAttempt" },
        "program.copyRequested": { guard: "programMayCopy", actions: "beginAttempt" },
        "paste.requested": [{ guard: "mayPaste", actions: "beginAttempt" }, { actions: "refusePaste" }],
        "clipboard.written": TO_ATTEMPT,
        "clipboard.blocked": TO_ATTEMPT,
        "clipboard.read": TO_ATTEMPT,
        "recovery.dismissed": TO_ATTEMPT,
        "paste.settled": TO_ATTEMPT,
        "paste.refused": TO_ATTEMPT,
        "session.replaced": TO_PASTES,
        "session.ended": TO_PASTES,
        "renderer.replaced": TO_PASTES,
        "tab.hidden": TO_PASTES,
        "page.hidden": TO_PASTES,
        "focus.left": TO_PASTES,
        "copy.blocked": { actions: "showRecovery" },
        "xstate.done.actor.*": { actions: "endAttempt" },
        "input.lost": { actions: "sayInputWasLost" },
        "notice.dismissed": { actions: "clearNotice" },
      },
    },

    pointer: {
      initial: "up",
      states: {
        up: { on: { "pointer.pressed": "down" } },
        down: { on: { "pointer.released": "up" } },
      },
    },

    scroll: {
      initial: "atBottom",
      states: {
        atBottom: { on: { "scroll.leftBottom": "scrolledUp" } },
        scrolledUp: {
          on: {
            "scroll.reachedBottom": "atBottom",
            "session.replaced": "atBottom",
            "renderer.replaced": "atBottom",
          },
        },
      },
    },

    visibility: {
      initial: "hidden",
      states: {
        hidden: { on: { "tab.shown": "shown" } },
        shown: {
          initial: "blurred",
          states: {
            blurred: { on: { "focus.entered": "focused" } },
            focused: { on: { "focus.left": "blurred", "renderer.replaced": "blurred" } },
          },
          on: { "tab.hidden": "hidden" },
        },
      },
    },

    page: {
      initial: "foreground",
      states: {
        foreground: { on: { "page.hidden": "background" } },
        background: { on: { "page.shown": "foreground" } },
      },
    },
  },
});

export type TabActor = ActorRefFrom<typeof tabMachine>;
export type TabSnapshot = SnapshotFrom<typeof tabMachine>;
