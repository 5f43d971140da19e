import { randomUUID } from "node:crypto";
import { program } from "../../support/programs.js";
import type { Scope } from "../scope.js";
import { type Contender, peerHome, SCROLLBACK_ROWS, serve } from "./contender.js";
import type { Tmux } from "./tmux.js";

const PAGE_OPTIONS = [
  `scrollback=${SCROLLBACK_ROWS}`,
  "rendererType=dom",
  "disableLeaveAlert=true",
  "disableResizeOverlay=true",
];

/** ttyd running bash, or a client of `tmux`, with a session for each page. */
export async function startTtyd(scope: Scope, tmux?: Tmux): Promise<Contender> {
  // A path that other sites cannot guess guards the shell, without the round trips of a password.
  const path = `/${randomUUID()}`;
  const port = await serve(scope, tmux?.place ?? (await peerHome(scope)), (port) => [
    program("ttyd"),
    ...["--interface", "127.0.0.1", "--port", port, "--base-path", path, "--check-origin", "--writable"],
    ...PAGE_OPTIONS.flatMap((option) => ["--client-option", option]),
    ...(tmux ? ["--url-arg", ...tmux.command, "new-session", "-A", "-s"] : ["bash"]),
  ]);
  return {
    name: tmux ? "ttyd with tmux" : "ttyd",
    port,
    keepsSessions: Boolean(tmux),
    scrollsInPage: !tmux,
    link: async (_context, origin) => `${origin}${path}/${tmux ? `?arg=${randomUUID()}` : ""}`,
  };
}
