import type { Snapshot } from "../../../proto/gen/troupe/v1/attach_pb.js";
import type { ReadScreenResponse } from "../../../proto/gen/troupe/v1/screen_pb.js";
import { plain, write } from "../print.js";
import { type Guarded, OutputGuard } from "./output-guard.js";
import { PLAIN_PEN, windowSize } from "./terminal.js";

const CSI: string = "\x1b[";
/** Long enough to read one line. */
const NOTICE_MS: number = 2500;

export interface DisplaySource {
  /** Asks for a new snapshot. */
  repaint(): void;
  /** The session's screen, styled. */
  readScreen(): Promise<ReadScreenResponse>;
}

/**
 * Draws a session in the user's terminal. While their grids agree, that is the program's own output.
 * While another viewer sets the size, that output would wrap and scroll wrongly, so the screen is read
 * from the host and cropped instead.
 */
export class Display {
  private guard: OutputGuard = new OutputGuard();
  /** "held" while something else is shown, and "outdated" from then until the next snapshot. */
  private mode: "direct" | "cropped" | "held" | "outdated" | "closed" = "direct";
  private cropping: "idle" | "reading" | "outdated" = "idle";
  private noticeTimer: NodeJS.Timeout | undefined;

  constructor(private readonly source: DisplaySource) {}

  snapshot({ size, data }: Snapshot): Promise<void> {
    const { cols, rows } = windowSize();
    // A terminal that does not know its size is taken to fit.
    const fits = !cols || (size?.cols === cols && size.rows === rows);
    if (this.mode !== "held") this.mode = fits ? "direct" : "cropped";
    this.guard = new OutputGuard();
    return this.draw(this.guard.push(data));
  }

  output(bytes: Uint8Array): Promise<void> {
    const guarded = this.guard.push(bytes);
    if (guarded.stale) this.source.repaint();
    return this.draw(guarded);
  }

  /** Shows a line until the repaint that it asks for. On the last row, a shell would redraw its prompt over it. */
  notice(message: string): void {
    if (this.mode === "closed") return;
    const { cols } = windowSize();
    const text = ` troupe: ${plain(message)} `.slice(0, Math.max(1, cols - 1));
    process.stdout.write(`\x1b7${CSI}?6l${CSI}1;${cols - text.length}H${CSI}0;7m\x1b(B\x0f${text}\x1b8`);
    clearTimeout(this.noticeTimer);
    this.noticeTimer = setTimeout(() => this.source.repaint(), NOTICE_MS);
  }

  /** Draws no more of the session until `release`. The keys and the mouse still follow its modes. */
  hold(): void {
    this.mode = "held";
  }

  /** While held, shows these rows from the top, and a status on the last row. */
  showStill(lines: readonly string[], status: string): void {
    if (this.mode !== "held") return;
    const last = `${CSI}${windowSize().rows}H${CSI}7m troupe: ${status} ${CSI}m`;
    process.stdout.write(`${filled(lines)}${last}${CSI}?2026l`);
  }

  release(): void {
    this.mode = "outdated";
    this.source.repaint();
  }

  /** Stops all drawing that was put off. */
  close(): void {
    this.mode = "closed";
    clearTimeout(this.noticeTimer);
  }

  private draw({ text, inputModes }: Guarded): Promise<void> {
    if (this.mode === "direct") return write(Buffer.from(text, "latin1"));
    if (this.mode !== "cropped") return write(inputModes);
    if (this.cropping === "idle") void this.crop();
    else this.cropping = "outdated";
    return write(inputModes);
  }

  /** One read is under way at a time, so a flood costs no more than the terminal can draw. */
  private async crop(): Promise<void> {
    this.cropping = "reading";
    // If the daemon has gone, the stream says so.
    const screen = await this.source.readScreen().catch(() => undefined);
    if (screen && this.mode === "cropped") process.stdout.write(cropped(screen));
    const outdated = this.cropping !== "reading";
    this.cropping = "idle";
    if (outdated && this.mode === "cropped") void this.crop();
  }
}

/** The rows that fit, down to the cursor's. */
function cropped({ lines, cursor }: ReadScreenResponse): string {
  const { rows } = windowSize();
  const { row = 0, col = 0, visible = false } = cursor ?? {};
  const top = Math.max(0, row + 1 - rows);
  return `${filled(lines.slice(top))}${CSI}${row - top + 1};${col + 1}H${visible ? `${CSI}?25h` : ""}${CSI}?2026l`;
}

/** Starts a synchronized update, and draws every row. With wrap off, the terminal itself cuts long ones. */
function filled(lines: readonly string[]): string {
  let text = `${PLAIN_PEN}${CSI}?2026h${CSI}?25l${CSI}?7l${CSI}r`;
  for (let y = 0; y < windowSize().rows; y++) text += `${CSI}${y + 1}H${CSI}2K${lines[y] ?? ""}`;
  return text;
}
