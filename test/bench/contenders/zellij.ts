import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { program } from "../../support/programs.js";
import { execute } from "../processes.js";
import type { Scope } from "../scope.js";
import { type Contender, peerHome, SCROLLBACK_ROWS, serve } from "./contender.js";

/** One bare pane that takes every key, so that its program has the whole grid. */
const CONFIG = `
scroll_buffer_size ${SCROLLBACK_ROWS}
default_mode "locked"
pane_frames false
session_serialization false
show_startup_tips false
show_release_notes false
web_sharing "on"
`;

/** Its page has no setting for the renderer, so the WebGL add-on is replaced by one that does nothing. */
const WITHOUT_WEBGL = `Object.defineProperty(window, "WebglAddon", {
  get: () => ({ WebglAddon: class { activate() {} dispose() {} onContextLoss() {} } }),
  set() {},
});`;

export async function startZellij(scope: Scope): Promise<Contender> {
  const home = await peerHome(scope);
  const config = join(home.cwd, ".config/zellij");
  const layout = join(config, "bare.kdl");
  mkdirSync(config, { recursive: true });
  writeFileSync(join(config, "config.kdl"), `${CONFIG}default_layout ${JSON.stringify(layout)}\n`);
  writeFileSync(layout, "layout {\n  pane borderless=true\n}\n");
  const place = {
    ...home,
    env: { ...home.env, ZELLIJ_CONFIG_DIR: config, ZELLIJ_SOCKET_DIR: join(home.cwd, "s") },
  };
  const zellij = (...args: string[]) => execute(program("zellij"), args, place);

  const { stdout } = await scope.own(
    () => zellij("web", "--create-token"),
    // Each session is a process of its own, found by its socket in this home. Having none counts as a failure.
    () => zellij("kill-all-sessions", "--yes").catch((error) => assert.match(error.stderr, /No active/)),
  );
  const token = stdout.match(/[\da-f-]{36}/)![0];
  const port = await serve(scope, place, (port) => [
    program("zellij"),
    "web",
    "--ip",
    "127.0.0.1",
    "--port",
    port,
  ]);
  let sessions = 0;
  return {
    name: "zellij",
    port,
    keepsSessions: true,
    scrollsInPage: false,
    async link(context, origin) {
      await context.addInitScript(WITHOUT_WEBGL);
      const data = { auth_token: token, remember_me: true };
      assert(
        (await context.request.post(`${origin}/command/login`, { data })).ok(),
        "zellij refused its token",
      );
      return `${origin}/s${++sessions}`;
    },
  };
}
