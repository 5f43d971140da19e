import { MAX_INPUT_BYTES, MIB } from "../../../proto/limits.js";

const PASTE_START: string = "\x1b[200~";
const PASTE_END: string = "\x1b[201~";
/** The start of a paste, cut off by the end of a read. A shorter one may be a key, which must not wait. */
const CUT_PASTE_START: RegExp = /\x1b\[20{0,2}$/;
const FOCUS_REPORTS: RegExp = /^(?:\x1b\[[IO])+$/;
/** A paste that pauses for this long is taken to have lost its end, so that the detach key works again. */
const PASTE_PATIENCE_MS: number = 2000;

export interface Typed {
  readonly data: Uint8Array;
  readonly paste?: boolean;
  /** The terminal wrote this by itself. */
  readonly report?: boolean;
}

export interface KeyboardSink {
  input(typed: Typed): void;
  detach(): void;
  refuse(message: string): void;
}

/** Sorts what the terminal sends into keys, whole pastes and the detach key. Bytes are read as Latin-1. */
export class Keyboard {
  /** The end of the last read, if it may be the start of a marker. */
  private held: string = "";
  private paste: { parts: string[]; length: number } | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly detachKey: string,
    private readonly sink: KeyboardSink,
  ) {}

  push(bytes: Buffer): void {
    let rest = this.held + bytes.toString("latin1");
    this.held = "";
    while (rest !== "") rest = this.paste ? this.takePaste(rest) : this.takeKeys(rest);
    clearTimeout(this.timer);
    if (this.paste)
      this.timer = setTimeout(() => this.push(Buffer.from(PASTE_END)), PASTE_PATIENCE_MS).unref();
  }

  private takeKeys(text: string): string {
    const start = text.indexOf(PASTE_START);
    if (start < 0) this.held = CUT_PASTE_START.exec(text)?.[0] ?? "";
    const typed = text.slice(0, start < 0 ? text.length - this.held.length : start);
    const [keys = "", ...afterDetach] = typed.split(this.detachKey);
    if (keys !== "") this.sink.input({ data: Buffer.from(keys, "latin1"), report: FOCUS_REPORTS.test(keys) });
    if (afterDetach.length > 0) this.sink.detach();
    if (afterDetach.length > 0 || start < 0) return "";
    this.paste = { parts: [], length: 0 };
    return text.slice(start + PASTE_START.length);
  }

  private takePaste(text: string): string {
    const paste = this.paste as { parts: string[]; length: number };
    const end = text.indexOf(PASTE_END);
    if (end < 0) this.held = text.slice(1 - PASTE_END.length);
    const part = text.slice(0, end < 0 ? text.length - this.held.length : end);
    paste.length += part.length;
    if (paste.length <= MAX_INPUT_BYTES) paste.parts.push(part);
    if (end < 0) return "";
    this.paste = undefined;
    if (paste.length > MAX_INPUT_BYTES)
      this.sink.refuse(`a paste holds ${MAX_INPUT_BYTES / MIB} MiB at most`);
    else this.sink.input({ data: Buffer.from(paste.parts.join(""), "latin1"), paste: true });
    return text.slice(end + PASTE_END.length);
  }
}
