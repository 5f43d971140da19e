import { Terminal } from "@xterm/xterm";
import { createEmulator, type Emulator, terminalOptions } from "../../daemon/terminal/emulator.js";
import { DEFAULT_COLS, DEFAULT_ROWS } from "../../proto/limits.js";
import { settings } from "../settings.js";
import { displayOptions } from "../terminal/renderer.js";

/** Below this, text cannot be read, and the box scrolls instead. */
const MIN_FONT_SIZE: number = 8;
const SCROLLBAR_PX: number = 14;

/** A terminal that takes no input and has no clipboard, in a font at which its grid fits the box. */
export class ReplayScreen {
  readonly emulator: Emulator<Terminal>;
  private readonly observer: ResizeObserver = new ResizeObserver(() => this.fit());

  constructor(private readonly box: HTMLElement) {
    const terminal = new Terminal({
      ...terminalOptions(DEFAULT_COLS, DEFAULT_ROWS),
      ...displayOptions(box),
      disableStdin: true,
      linkHandler: { activate: () => {} },
    });
    this.emulator = createEmulator(terminal);
    // Its keys are the dialog's.
    terminal.attachCustomKeyEventHandler(() => false);
    terminal.open(box);
    terminal.textarea?.setAttribute("aria-label", "Replayed screen");
    terminal.onResize(() => queueMicrotask(() => this.fit()));
    this.observer.observe(box, { box: "border-box" });
  }

  dispose(): void {
    this.observer.disconnect();
    this.emulator.dispose();
  }

  private fit(): void {
    const { box } = this;
    const screen = box.querySelector<HTMLElement>(".xterm-screen");
    if (!screen?.offsetWidth) return;
    const { options } = this.emulator.terminal;
    const scale = (): number =>
      Math.min((box.offsetWidth - SCROLLBAR_PX) / screen.offsetWidth, box.offsetHeight / screen.offsetHeight);
    let size = Math.min(settings.get().fontSize, Math.ceil((options.fontSize as number) * scale()));
    // Cells are whole pixels, so the estimate can be a size or two too large.
    do options.fontSize = Math.max(size--, MIN_FONT_SIZE);
    while (size >= MIN_FONT_SIZE && scale() < 1);
  }
}
