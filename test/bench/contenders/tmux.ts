import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { program } from "../../support/programs.js";
import { execute, type Place, quote, timeScript } from "../processes.js";
import { until } from "../sampling.js";
import type { Scope } from "../scope.js";
import { COLS, peerHome, ROWS, SCROLLBACK_ROWS } from "./contender.js";

const CONFIG = `
set -g history-limit ${SCROLLBACK_ROWS}
set -g default-size ${COLS}x${ROWS}
set -g default-command bash
set -g status off
set -s exit-empty off
`;

/** A tmux server on a socket of its own. */
export class Tmux {
  /** The client, with the arguments that lead it to this server. */
  readonly command: string[];

  constructor(readonly place: Place) {
    const config = join(place.cwd, "tmux.conf");
    writeFileSync(config, CONFIG);
    this.command = [program("tmux"), "-u", "-S", join(place.cwd, "tmux.sock"), "-f", config];
  }

  /** Runs one call, and returns what it printed. */
  async call(...args: string[]) {
    const [file, ...own] = this.command;
    return (await execute(file!, [...own, ...args], { ...this.place, maxBuffer: 2 ** 26 })).stdout;
  }

  /** Times a script in which `tmux` is this server's client. */
  time(script: string) {
    return timeScript(`tmux() { ${this.command.map(quote).join(" ")} "$@"; }\n${script}`, this.place);
  }

  /** Starts a shell, after a command if one is given, and returns its pane's id once it shows its prompt. */
  async shell(command = "true") {
    const pane = (await this.call("new-session", "-d", "-P", "-F", "#D", `${command}; exec bash`)).trim();
    await until("tmux shows a prompt", async () =>
      /^\$$/m.test(await this.call("capture-pane", "-p", "-t", pane)),
    );
    return pane;
  }

  async pid() {
    return Number(await this.call("display-message", "-p", "#{pid}"));
  }
}

export async function startTmux(scope: Scope) {
  const tmux = new Tmux(await peerHome(scope));
  await scope.own(
    () => tmux.call("start-server"),
    () => tmux.call("kill-server"),
  );
  return tmux;
}
