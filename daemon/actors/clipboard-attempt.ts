import { assign, sendParent, setup } from "xstate";
import { MAX_INPUT_BYTES } from "../../proto/limits.js";
import type { AttemptContext, AttemptEvent, Notice } from "./tab-schema.js";

/** What the tab passes on to its pastes, because each makes a pending read stale. */
type TabChange = {
  type:
    | "session.replaced"
    | "session.ended"
    | "renderer.replaced"
    | "tab.hidden"
    | "page.hidden"
    | "focus.left";
};

/** What an attempt tells its tab. */
export type AttemptReport =
  | { type: "copy.succeeded"; selectionId: number | null }
  | { type: "copy.blocked"; attemptId: string }
  | { type: "paste.accepted" }
  | { type: `xstate.done.actor.${string}`; actorId: string; output: { notice: Notice | null } };

/** The two brackets that may frame a paste. */
const FRAME_BYTES: number = 12;

/**
 * One copy or paste gesture. The page provides the empty actions, each of which answers with an
 * event; in the daemon they stay empty, and the page's answers arrive over the wire.
 */
export const clipboardAttemptMachine = setup({
  types: {
    input: {} as Omit<AttemptContext, "notice">,
    context: {} as AttemptContext,
    events: {} as AttemptEvent | TabChange | { type: "recovery.superseded" },
    output: {} as { notice: Notice | null },
  },
  guards: {
    isPaste: ({ context }) => context.kind === "paste",
    isNativeGesture: ({ context }) => context.gesture === "native",
    needsCopyCommand: ({ context }) => context.gesture === "command",
    isFromProgram: ({ context }) => context.gesture === "program",
    isEmpty: ({ event }) => event.type === "clipboard.read" && event.length === 0,
    isTooLarge: ({ event }) =>
      event.type === "clipboard.read" && event.length + FRAME_BYTES > MAX_INPUT_BYTES,
  },
  actions: {
    awaitCopyEvent: () => {},
    runCopyCommand: () => {},
    writeAsyncClipboard: () => {},
    readClipboard: () => {},
    deliverPaste: () => {},
    reportSuccess: sendParent(({ context }) => ({
      type: "copy.succeeded",
      selectionId: context.selectionId,
    })),
    offerRecovery: sendParent(({ context }) => ({ type: "copy.blocked", attemptId: context.attemptId })),
    reportAcceptance: sendParent({ type: "paste.accepted" }),
    say: assign((_, notice: Notice) => ({ notice })),
  },
}).createMachine({
  id: "clipboardAttempt",
  context: ({ input }) => ({ ...input, notice: null }),
  output: ({ context }) => ({ notice: context.notice }),
  initial: "requested",
  states: {
    requested: {
      always: [
        { guard: "isPaste", target: "reading" },
        { guard: "isNativeGesture", target: "writing.nativeEvent" },
        { guard: "needsCopyCommand", target: "writing.copyCommand" },
        { target: "writing.asyncClipboard" },
      ],
    },
    writing: {
      description: "Tries each remaining copy method in turn.",
      initial: "nativeEvent",
      states: {
        nativeEvent: { entry: "awaitCopyEvent", on: { "clipboard.blocked": "copyCommand" } },
        copyCommand: { entry: "runCopyCommand", on: { "clipboard.blocked": "asyncClipboard" } },
        asyncClipboard: { entry: "writeAsyncClipboard" },
      },
      on: {
        "clipboard.written": [
          { guard: "isFromProgram", target: "copied", actions: { type: "say", params: "programCopied" } },
          { target: "copied", actions: ["reportSuccess", { type: "say", params: "copied" }] },
        ],
        "clipboard.blocked": [
          {
            guard: "isFromProgram",
            target: "failed",
            actions: { type: "say", params: "programCopyBlocked" },
          },
          { target: "manualRecovery" },
        ],
      },
    },
    manualRecovery: {
      description: "Every method was blocked, so the tab shows the captured text in a field.",
      entry: "offerRecovery",
      on: { "recovery.dismissed": "dismissed", "recovery.superseded": "dismissed" },
    },
    reading: {
      entry: "readClipboard",
      on: {
        "clipboard.read": [
          { guard: "isEmpty", target: "discarded" },
          { guard: "isTooLarge", target: "failed", actions: { type: "say", params: "pasteTooLarge" } },
          { target: "delivering" },
        ],
        "clipboard.blocked": { target: "failed", actions: { type: "say", params: "pasteBlocked" } },
        "session.replaced": "discarded",
        "session.ended": "discarded",
        "renderer.replaced": "discarded",
        "tab.hidden": "discarded",
        "page.hidden": "discarded",
        "focus.left": "discarded",
      },
    },
    delivering: {
      description: "The daemon admits the paste only in this state.",
      entry: ["reportAcceptance", "deliverPaste"],
      on: {
        "paste.settled": "delivered",
        "paste.refused": { target: "failed", actions: { type: "say", params: "pasteRefused" } },
        "session.replaced": "discarded",
      },
    },
    copied: { type: "final" },
    dismissed: { type: "final" },
    delivered: { type: "final" },
    discarded: { type: "final" },
    failed: { type: "final" },
  },
});
