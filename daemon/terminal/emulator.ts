// The one set-up of xterm.js that the host and the page share, so that both make the same screen of
// the same events. docs/terminal.md describes it.

import { Unicode11Addon } from "@xterm/addon-unicode11";
import type { Terminal } from "@xterm/headless";
import { ClearScope, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { Theme } from "../../proto/gen/troupe/v1/session_pb.js";
import { KIB, SCROLLBACK_ROWS } from "../../proto/limits.js";
import { startOf } from "../../proto/text.js";
import { type Colors, colorCommand, installColors } from "./colors.js";
import { type ControlStrings, installControlStrings } from "./control-strings.js";
import { installCorrections } from "./corrections.js";
import { finish } from "./finish.js";
import { joinBytes } from "./join-bytes.js";
import { installLinks } from "./links.js";
import { PromptFollower } from "./prompt.js";
import { installQueries } from "./queries.js";
import { installReflow } from "./reflow.js";
import { installLabels, labelCommand } from "./row-labels.js";
import { installSavedCursors, type SavedCursors } from "./saved-cursor.js";
import { Scrollback } from "./scrollback.js";
import { themeColor } from "./theme.js";
import { installUnhandled } from "./unhandled.js";
import { wholeCharacters } from "./whole-characters.js";
import { type Core, openCore, type XTerminal } from "./xterm-internals.js";

/** Characters in a title. A longer one is cut. */
export const MAX_TITLE_LENGTH: number = 1024;
/** Below the size at which xterm.js would cut the input itself, perhaps inside a character. */
const SLICE_BYTES: number = 64 * KIB;
const NO_BYTES: Uint8Array = new Uint8Array(0);

export interface SharedOptions {
  cols: number;
  rows: number;
  scrollback: number;
  allowProposedApi: true;
  logLevel: "off";
  windowOptions: { getWinSizeChars: true; pushTitle: true; popTitle: true };
}

/** The page may add options of appearance, but not `cursorBlink` or `convertEol`, which are modes. */
export function terminalOptions(cols: number, rows: number): SharedOptions {
  return {
    cols,
    rows,
    scrollback: SCROLLBACK_ROWS,
    allowProposedApi: true,
    // A program's stray bytes are not errors of ours.
    logLevel: "off",
    windowOptions: { getWinSizeChars: true, pushTitle: true, popTitle: true },
  };
}

export interface EmulatorOptions {
  /** Makes this the terminal that answers queries. Without it, parsing never emits data. */
  answers?: { theme: Theme; reply(text: string): void };
  /** Takes the text that a program copies with OSC 52. */
  onClipboard?(text: string): void;
}

export interface Emulator<T extends XTerminal = Terminal> {
  readonly terminal: T;
  readonly title: string;
  /** How often each kind of sequence had no effect, by names such as "CSI ? u". */
  readonly unhandled: ReadonlyMap<string, number>;
  readonly scrollback: Scrollback;
  /** For this folder alone. */
  readonly parts: Parts;
  /** Parses output, cut anywhere, before it returns. It keeps no reference to the bytes. */
  write(bytes: Uint8Array): void;
  resize(cols: number, rows: number): void;
  /** The same, in steps of about a millisecond. Leave the emulator untouched between them. */
  resizeInSteps(cols: number, rows: number): Generator<void, void>;
  /** Erases the normal buffer, without disturbing a sequence or character that has not ended. */
  clear(scope: ClearScope): void;
  /** Takes a shell's mark, at its place in the output. A command's row is labelled with where its mark ends. */
  mark(kind: MarkKind, nextOffset?: number): void;
  /** Disposes of the terminal too. */
  dispose(): void;
}

/** The emulator of either side. */
export type AnyEmulator = Emulator<XTerminal>;

/** xterm.js's state, and what Troupe keeps beside it. */
export interface Parts {
  readonly core: Core;
  readonly saved: SavedCursors;
  readonly colors: Colors;
  readonly strings: ControlStrings;
  readonly prompt: PromptFollower;
  readonly unhandled: Map<string, number>;
  /** The first bytes of a character. xterm.js's decoder loses some characters that it gets in pieces. */
  partial: Uint8Array;
  /** While set, output rings no bell, writes no clipboard and gets no answer. */
  replaying: boolean;
}

/** Takes over a new terminal that was made with `terminalOptions`. Write to it through the emulator only. */
export function createEmulator<T extends XTerminal & { dispose(): void }>(
  terminal: T,
  { answers, onClipboard }: EmulatorOptions = {},
): Emulator<T> {
  new Unicode11Addon().activate(terminal as never);
  terminal.unicode.activeVersion = "11";
  const core = openCore(terminal);
  const { handler, service, buffers, screen, parser } = core;
  const theme = answers?.theme ?? Theme.DARK;

  let parsing = false;
  const reply = (text: string): void => {
    if (!parts.replaying) answers?.reply(text);
  };
  const emit = service.triggerDataEvent.bind(service);
  service.triggerDataEvent = (data, fromUser) => (parsing ? reply(data) : emit(data, fromUser));

  const scrollback = new Scrollback(core);
  installCorrections(core, () => scrollback.clear());
  installLabels(core);
  installLinks(core);
  installQueries(core, theme, reply);
  boundTitles(core);
  const unhandled = installUnhandled(core);
  const strings = installControlStrings(core, () => parts.replaying || handler.bell(), unhandled.count);
  const colors = installColors(core, (slot) => {
    const rgb = colors.changed.get(slot) ?? themeColor(theme, slot);
    reply(`\x1b]${colorCommand(slot, rgb)}${strings.terminator}`);
  });
  const saved = installSavedCursors(core);
  const prompt = new PromptFollower(core);
  const reflow = installReflow(core, saved, prompt);
  function* resizeInSteps(cols: number, rows: number): Generator<void, void> {
    if (cols === screen.cols && rows === screen.rows) return;
    yield* scrollback.unfold();
    yield* reflow(cols, rows);
    terminal.resize(cols, rows);
    core.redraw();
  }
  handler.registerOscHandler(52, (data) => {
    const text = onClipboard && !parts.replaying ? clipboardText(data) : undefined;
    if (text) onClipboard?.(text);
    return true;
  });
  const parts: Parts = {
    core,
    saved,
    colors,
    strings,
    prompt,
    unhandled: unhandled.counts,
    partial: NO_BYTES,
    replaying: false,
  };

  return {
    terminal,
    scrollback,
    parts,
    unhandled: unhandled.counts,
    get title(): string {
      return core.titles()[0].at(-1) as string;
    },
    write(bytes): void {
      if (prompt.current && bytes.length > 0) prompt.current.textCursor = undefined;
      parsing = true;
      try {
        for (let start = 0; start < bytes.length; start += SLICE_BYTES) {
          const next = bytes.subarray(start, start + SLICE_BYTES);
          const slice = parts.partial.length > 0 ? joinBytes([parts.partial, next]) : next;
          const whole = wholeCharacters(slice);
          parts.partial = whole === slice.length ? NO_BYTES : Uint8Array.from(slice.subarray(whole));
          handler.parse(whole === slice.length ? slice : slice.subarray(0, whole));
          core.clearDecoder();
        }
      } finally {
        parsing = false;
      }
      core.announceWrite();
    },
    resize: (cols, rows) => finish(resizeInSteps(cols, rows)),
    resizeInSteps,
    clear(scope): void {
      if (scope !== ClearScope.ALL && scope !== ClearScope.SCROLLBACK) return;
      scrollback.clear();
      if (scope === ClearScope.SCROLLBACK) return;
      const { normal } = buffers;
      normal.clearAllMarkers();
      for (let row = 0; row < screen.rows; row++) normal.lines.set(row, normal.getBlankLine());
      normal.x = 0;
      normal.y = buffers.active === normal && service.decPrivateModes.origin ? normal.scrollTop : 0;
      // Leaving the alternate buffer restores this one.
      if (buffers.active !== normal) saved.normal = { ...saved.normal, row: 0, col: 0 };
      else parser.precedingJoinState = 0;
      prompt.current &&= { kind: prompt.current.kind, row: 0 };
      core.redraw();
    },
    mark(kind, nextOffset): void {
      if (kind === MarkKind.OUTPUT && nextOffset) labelCommand(core, prompt.current, nextOffset);
      prompt.mark(kind);
    },
    dispose: () => terminal.dispose(),
  };
}

function boundTitles({ handler }: Core): void {
  const { setTitle, setIconName } = handler;
  handler.setTitle = (title) => setTitle.call(handler, startOf(title, MAX_TITLE_LENGTH));
  handler.setIconName = (name) => setIconName.call(handler, startOf(name, MAX_TITLE_LENGTH));
}

/** The text of an OSC 52 write. A read, whose data is "?", has none. */
function clipboardText(payload: string): string | undefined {
  try {
    const binary = atob(payload.slice(payload.indexOf(";") + 1));
    return new TextDecoder().decode(Uint8Array.from(binary, (char) => char.charCodeAt(0)));
  } catch {
    return undefined;
  }
}
