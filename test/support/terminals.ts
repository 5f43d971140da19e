import xterm from "@xterm/headless";
import { createEmulator, type Emulator, terminalOptions } from "../../daemon/terminal/emulator.js";
import { finish } from "../../daemon/terminal/finish.js";
import { readScreen } from "../../daemon/terminal/read-screen.js";
import { Theme } from "../../proto/gen/troupe/v1/session_pb.js";

export type TestEmulator = Emulator & { answers: string[]; copied: string[]; send(text: string): void };

/** An emulator set up as the host's. */
export function hostEmulator(cols = 20, rows = 6, scrollback?: number, theme = Theme.DARK): TestEmulator {
  const answers: string[] = [];
  const copied: string[] = [];
  const terminal = new xterm.Terminal({ ...terminalOptions(cols, rows), ...(scrollback && { scrollback }) });
  const emulator = createEmulator(terminal, {
    answers: { theme, reply: (text) => answers.push(text) },
    onClipboard: (text) => copied.push(text),
  });
  return Object.assign(emulator, {
    answers,
    copied,
    send: (text: string) => emulator.write(Buffer.from(text)),
  });
}

/** One that has been sent this output. */
export function emulatorAfter(output: string, cols: number, rows: number) {
  const emulator = hostEmulator(cols, rows);
  emulator.send(output);
  return emulator;
}

export function read(emulator: Emulator, request: Partial<Parameters<typeof readScreen>[1]> = {}) {
  return finish(readScreen(emulator, { joinWrapped: false, styled: false, historyOnly: false, ...request }));
}

export const ALL_HISTORY: any = { start: 0 };
