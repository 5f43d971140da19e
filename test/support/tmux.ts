// Real tmux as a second opinion on what a stream of output looks like.

import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { program } from "./programs.js";

export interface Size {
  cols: number;
  rows: number;
}

export interface Pane {
  /** The scrollback's rows, then the viewport's, with SGR sequences, and SO and SI around line drawing. */
  styledRows: string[];
  /** The column equals the width while a wrap is pending. */
  cursor: { row: number; col: number; visible: boolean };
  alternate: boolean;
}

const CONFIG = `set -g exit-empty off
set -g status off
set -g history-limit 10000
set -g default-shell /bin/sh
`;
/** Aborts any sequence, then sets the pane's path, which shows that tmux has parsed all before it. */
const SENTINEL = "\x18\x1b]7;parsed\x07";
const STATE = "#{pane_path} #{cursor_y} #{cursor_x} #{cursor_flag} #{alternate_on}";

/** Starts a tmux server on a socket of its own, with none of the user's configuration. */
export async function startTmux() {
  const folder = mkdtempSync(join(tmpdir(), "tmux-"));
  const env = { PATH: process.env.PATH, HOME: folder, LANG: "C.UTF-8" };
  const tmux = async (...args: string[]) => {
    const all = ["-u", "-S", join(folder, "socket"), "-f", join(folder, "config"), ...args];
    return (await promisify(execFile)(program("tmux"), all, { env, cwd: folder, maxBuffer: 1 << 26 })).stdout;
  };
  writeFileSync(join(folder, "config"), CONFIG);
  await tmux("start-server");
  const hasScrollOnClear = (await tmux("show-options", "-gw")).includes("scroll-on-clear");
  let panes = 0;

  return {
    /** Such as "3.3a". */
    version: (await tmux("-V")).trim().replace("tmux ", ""),

    /** Stops tmux from saving a cleared screen in the scrollback. Returns false before 3.3, which cannot. */
    async discardClearedScreens() {
      if (hasScrollOnClear) await tmux("set-option", "-gw", "scroll-on-clear", "off");
      return hasScrollOnClear;
    },

    /** What a new pane shows after a program has written these bytes. */
    async show(output: Uint8Array | string, { cols, rows }: Size): Promise<Pane> {
      const name = `pane${panes++}`;
      writeFileSync(join(folder, name), Buffer.concat([Buffer.from(output), Buffer.from(SENTINEL)]));
      // The second cat takes tmux's answers to queries, and keeps the pane open.
      const command = `stty raw -echo; cat ${name}; exec cat >/dev/null`;
      const target = ["-t", `=${name}:`];
      // tmux 3.2 ignores a size given to new-session, so the program starts after a resize.
      const resize = ["resize-window", ...target, "-x", `${cols}`, "-y", `${rows}`];
      const run = ["respawn-pane", "-k", ...target, command];
      await tmux("new-session", "-d", "-s", name, "cat", ";", ...resize, ";", ...run);
      const state = ["display-message", "-p", ...target, STATE];
      await expect.poll(() => tmux(...state), { interval: 2 }).toMatch(/^parsed /);
      const capture = ["capture-pane", "-p", "-e", "-S", "-", ...target];
      const [head, ...styledRows] = (await tmux(...state, ";", ...capture, ";", "kill-session", ...target))
        .slice(0, -1)
        .split("\n");
      const [, row, col, visible, alternate] = head!.split(" ").map(Number);
      return {
        styledRows,
        cursor: { row: row!, col: col!, visible: visible === 1 },
        alternate: alternate === 1,
      };
    },

    async stop() {
      await tmux("kill-server");
      rmSync(folder, { recursive: true });
    },
  };
}

export type Tmux = Awaited<ReturnType<typeof startTmux>>;
