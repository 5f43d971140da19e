import { clipboardAttemptMachine } from "../../daemon/actors/clipboard-attempt.js";
import type { Gesture, TabEvent } from "../../daemon/actors/tab-schema.js";
import { randomId } from "../platform.js";

/** On macOS the copy event of Cmd+C comes by way of the menu bar, a moment after the key. */
const COPY_EVENT_MS: number = 50;
/** A write that never answers would hold the view for ever. This leaves time for a permission prompt. */
const WRITE_MS: number = 30_000;

export interface ClipboardOwner {
  send(event: TabEvent): void;
  selectedText(): string | undefined;
  deliver(attemptId: string, text: string): void;
}

/**
 * The effects of a tab's clipboard attempts, and the only place where their text is kept.
 * Each effect answers its attempt with an event.
 */
export class TabClipboard {
  /** By attempt id. */
  private readonly texts: Map<string, string> = new Map();
  /** The attempt that a copy event would complete. */
  private expected: { attemptId: string; timer: number } | undefined;

  readonly machine: typeof clipboardAttemptMachine = clipboardAttemptMachine.provide({
    actions: {
      awaitCopyEvent: ({ context }) => this.awaitCopyEvent(context.attemptId),
      runCopyCommand: ({ context }) => this.runCopyCommand(context.attemptId),
      writeAsyncClipboard: ({ context }) => void this.writeAsync(context.attemptId),
      readClipboard: ({ context }) => void this.read(context.attemptId),
      deliverPaste: ({ context: { attemptId } }) => this.owner.deliver(attemptId, this.textOf(attemptId)),
    },
  });

  constructor(private readonly owner: ClipboardOwner) {}

  textOf(attemptId: string): string {
    return this.texts.get(attemptId) ?? "";
  }

  copy(gesture: Gesture): void {
    const text = this.owner.selectedText();
    if (text !== undefined) this.owner.send({ type: "copy.requested", attemptId: this.keep(text), gesture });
  }

  /** Copies a command's output, which needs no selection. */
  copyOutput(text: string): void {
    this.owner.send({ type: "output.copyRequested", attemptId: this.keep(text), gesture: "command" });
  }

  programCopied(text: string): void {
    this.owner.send({ type: "program.copyRequested", attemptId: this.keep(text) });
  }

  /** With the text of a native paste, or without to read the clipboard. */
  paste(text?: string): void {
    const gesture = text === undefined ? "async" : "native";
    this.owner.send({ type: "paste.requested", attemptId: this.keep(text), gesture });
  }

  /** Answers a copy event in the terminal: that of a key, or of the browser's menu. */
  copyEvent(event: ClipboardEvent): void {
    if (!this.expected) this.copy("native");
    if (!this.expected) return;
    const { attemptId, timer } = this.expected;
    this.expected = undefined;
    clearTimeout(timer);
    // An event that a script made reaches no clipboard.
    this.answer(attemptId, fill(event, this.textOf(attemptId)) && event.isTrusted);
  }

  /** Forgets the text of every attempt but these. */
  keepOnly(attempts: readonly { id: string }[]): void {
    for (const id of this.texts.keys()) {
      if (!attempts.some((attempt) => attempt.id === id)) this.texts.delete(id);
    }
  }

  private keep(text: string | undefined): string {
    const attemptId = randomId();
    if (text !== undefined) this.texts.set(attemptId, text);
    return attemptId;
  }

  private answer(attemptId: string, written: boolean): void {
    this.owner.send({ type: written ? "clipboard.written" : "clipboard.blocked", attemptId });
  }

  private awaitCopyEvent(attemptId: string): void {
    const timer = setTimeout(() => {
      if (this.expected?.attemptId === attemptId) this.expected = undefined;
      this.answer(attemptId, false);
    }, COPY_EVENT_MS);
    this.expected = { attemptId, timer };
  }

  /** The one way to write the clipboard from a button where the asynchronous API is absent. */
  private runCopyCommand(attemptId: string): void {
    let filled = false;
    const listener = (event: ClipboardEvent): void => {
      filled = fill(event, this.textOf(attemptId));
    };
    addEventListener("copy", listener, true);
    try {
      this.answer(attemptId, document.execCommand("copy") && filled);
    } catch {
      this.answer(attemptId, false);
    } finally {
      removeEventListener("copy", listener, true);
    }
  }

  private async writeAsync(attemptId: string): Promise<void> {
    const timer = setTimeout(() => this.answer(attemptId, false), WRITE_MS);
    try {
      await navigator.clipboard.writeText(this.textOf(attemptId));
      this.answer(attemptId, true);
    } catch {
      this.answer(attemptId, false);
    }
    clearTimeout(timer);
  }

  private async read(attemptId: string): Promise<void> {
    try {
      const text = this.texts.get(attemptId) ?? (await navigator.clipboard.readText());
      this.texts.set(attemptId, text);
      this.owner.send({ type: "clipboard.read", attemptId, length: new TextEncoder().encode(text).length });
    } catch {
      this.owner.send({ type: "clipboard.blocked", attemptId });
    }
  }
}

/** Puts text in a copy event, which no other listener then sees. Returns whether that worked. */
function fill(event: ClipboardEvent, text: string): boolean {
  event.stopPropagation();
  try {
    if (!event.clipboardData) return false;
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    return true;
  } catch {
    return false;
  }
}
