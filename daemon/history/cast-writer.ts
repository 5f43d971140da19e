// asciinema's formats: docs.asciinema.org/manual/asciicast/v3/ and /v2/.
import type { Theme } from "../../proto/gen/troupe/v1/session_pb.js";
import { PALETTE_SIZE, themeColor } from "../terminal/theme.js";

const TERM: string = "xterm-256color";
/** The formats want all that is not printable escaped, and JSON.stringify leaves these. */
const UNPRINTABLE: RegExp = /[\x7f-\x9f\u2028\u2029]/g;

export interface CastHeader {
  readonly version: 2 | 3;
  readonly cols: number;
  readonly rows: number;
  /** Unix time in milliseconds. */
  readonly startMs: number;
  readonly theme: Theme;
  readonly title: string;
  readonly command: string;
}

/** Collects the lines of a recording. */
export class CastWriter {
  private text: string = "";
  private decoder: InstanceType<typeof TextDecoder> = newDecoder();
  private nowMs: number;
  private writtenMs: number;

  constructor(private readonly header: CastHeader) {
    const { version, cols, rows, startMs } = header;
    this.nowMs = this.writtenMs = startMs;
    const color = (slot: number): string =>
      `#${themeColor(header.theme, slot).toString(16).padStart(6, "0")}`;
    const palette = Array.from({ length: 16 }, (_, slot) => color(slot)).join(":");
    const theme = { fg: color(PALETTE_SIZE), bg: color(PALETTE_SIZE + 1), palette };
    this.line({
      version,
      ...(version === 3
        ? { term: { cols, rows, type: TERM, theme } }
        : { width: cols, height: rows, env: { TERM }, theme }),
      timestamp: Math.floor(startMs / 1000),
      title: header.title || undefined,
      command: header.command || undefined,
    });
  }

  /** How much there is to take. */
  get length(): number {
    return this.text.length;
  }

  take(): string {
    const { text } = this;
    this.text = "";
    return text;
  }

  /** Sets the time of what follows. It never goes back. */
  at(timeMs: number): void {
    this.nowMs = Math.max(this.nowMs, timeMs);
  }

  /** Takes bytes that are cut anywhere. Those that are not UTF-8 become U+FFFD. */
  output(bytes: Uint8Array): void {
    const text = this.decoder.decode(bytes, { stream: true });
    if (text) this.event("o", text);
  }

  /** Forgets the start of a character, since what follows does not go on from it. */
  interrupt(): void {
    this.decoder = newDecoder();
  }

  resize(cols: number, rows: number): void {
    this.event("r", `${cols}x${rows}`);
  }

  marker(label: string): void {
    this.event("m", label);
  }

  end(exitCode: number | undefined): void {
    const rest = this.decoder.decode();
    if (rest) this.event("o", rest);
    if (exitCode !== undefined && this.header.version === 3) this.event("x", String(exitCode));
  }

  /** Times are whole milliseconds, so intervals add up without drift. */
  private event(code: string, data: string): void {
    const since = this.header.version === 3 ? this.writtenMs : this.header.startMs;
    this.writtenMs = this.nowMs;
    this.line([(this.nowMs - since) / 1000, code, data]);
  }

  private line(value: unknown): void {
    const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
    this.text += `${JSON.stringify(value).replace(UNPRINTABLE, escaped)}\n`;
  }
}

function newDecoder(): InstanceType<typeof TextDecoder> {
  return new TextDecoder("utf-8", { ignoreBOM: true });
}
