// What a page may tell the daemon about its tabs. There are ids and lengths here and no free text,
// so nothing selected, pasted or kept for recovery has a way in. The page imports only the types.
import { z } from "zod";

const id = z.string().regex(/^[\w-]{0,64}$/);
const count = z.int().nonnegative();

const selection = z.object({ id: count, length: count });
/** How a gesture reaches the clipboard: by its own event, by the copy command, or by the asynchronous API. */
const gesture = z.enum(["native", "command", "async", "program"]);
const kind = z.enum(["copy", "paste"]);
const outcome = z.enum(["clean", "failure", "stopped", "failed", "lost", "removed"]);
const program = z.enum(["shell", "agent", "task"]);
const origin = z.enum(["new", "reload", "link", "list"]);
const notice = z.enum([
  "copied",
  "programCopied",
  "programCopyBlocked",
  "pasteBlocked",
  "pasteTooLarge",
  "pasteRefused",
  "pasteWithoutSession",
  "inputLost",
]);

/** Events that the tab hands to the attempt that they name. */
const attemptEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal([
      "clipboard.written",
      "clipboard.blocked",
      "recovery.dismissed",
      "paste.settled",
      "paste.refused",
    ]),
    attemptId: id,
  }),
  z.object({ type: z.literal("clipboard.read"), attemptId: id, length: count }),
]);

export const tabEvent = z.discriminatedUnion("type", [
  attemptEvent,
  z.object({
    type: z.literal([
      "restart.requested",
      "start.failed",
      "link.opening",
      "link.opened",
      "link.lost",
      "replay.arrived",
      "renderer.replaced",
      "selection.hidden",
      "pointer.pressed",
      "pointer.released",
      "key.pressed",
      "scroll.leftBottom",
      "scroll.reachedBottom",
      "tab.shown",
      "tab.hidden",
      "focus.entered",
      "focus.left",
      "page.shown",
      "page.hidden",
      "input.lost",
      "notice.dismissed",
    ]),
  }),
  z.object({ type: z.literal(["session.started", "session.replaced"]), sessionId: id }),
  z.object({ type: z.literal("session.ended"), outcome, program }),
  z.object({ type: z.literal("selection.made"), selection }),
  z.object({
    type: z.literal(["copy.requested", "output.copyRequested", "paste.requested"]),
    attemptId: id,
    gesture,
  }),
  z.object({ type: z.literal("program.copyRequested"), attemptId: id }),
]);

const tabContext = z.object({
  /** Empty until a new tab's session has started. */
  sessionId: id,
  /** What opened the tab. Only one that the user made with "New terminal" ever starts by itself again. */
  origin,
  ending: z.object({ outcome, program }).nullable(),
  /** The live or retained selection. The page keeps its text under this id. */
  selection: selection.nullable(),
  /** The unfinished clipboard attempts, which are the tab's children. */
  attempts: z.array(z.object({ id, kind })),
  /** The attempt whose text is offered for copying by hand. */
  recoveryId: id.nullable(),
  notice: notice.nullable(),
});

const attemptContext = z.object({
  attemptId: id,
  kind,
  gesture,
  /** The session that the tab showed at the gesture. */
  sessionId: id,
  /** The selection that a copy captured. */
  selectionId: count.nullable(),
  /** What the tab says once the attempt is over. */
  notice: notice.nullable(),
});

const stateName = z.string().regex(/^\w{1,32}$/);
const stateValue = z.union([stateName, z.record(stateName, stateName)]);
const active = { status: z.literal("active"), historyValue: z.object({}) };

/** A tab and its attempts, as XState persists them. */
export const tabState = z.object({
  ...active,
  value: z.record(stateName, stateValue),
  context: tabContext,
  children: z.record(
    id,
    z.object({
      src: z.literal("clipboardAttempt"),
      syncSnapshot: z.literal(false),
      snapshot: z.object({ ...active, value: stateValue, context: attemptContext, children: z.object({}) }),
    }),
  ),
});

export type TabEvent = z.infer<typeof tabEvent>;
export type AttemptEvent = z.infer<typeof attemptEvent>;
export type TabContext = z.infer<typeof tabContext>;
export type AttemptContext = z.infer<typeof attemptContext>;
export type Notice = z.infer<typeof notice>;
export type Gesture = z.infer<typeof gesture>;
export type Ending = NonNullable<TabContext["ending"]>;
