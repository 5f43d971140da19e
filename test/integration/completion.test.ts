import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { program } from "../support/programs.js";
import { startTroupe, Troupe } from "../support/troupe.js";

let t: Troupe;
let target: string;

beforeAll(async () => {
  t = await startTroupe({
    files: {
      ".bashrc": `PS1='$ '\neval "$(troupe completion bash)"\n`,
      ".zshrc": "PS1='$ '\nautoload -U compinit && compinit -u\nsource <(troupe completion zsh)\n",
      ".config/fish/config.fish": `function fish_prompt; echo -n '$ '; end
        set fish_greeting; set fish_autosuggestion_enabled 0; troupe completion fish | source`,
      // Its absence has fish start a job that reads every manual page.
      ".local/share/fish/generated_completions/none": "",
      ".cache/fish/generated_completions/none": "",
    },
  });
  mkdirSync(join(t.project, "some-folder"));
  target = await t.script("cat", { name: "a: $(touch hit) `touch hit`" });
});
afterAll(() => t.close());

const offered = async (words: string[], troupe = t) =>
  (await troupe.cli(["completion", "--words", "--", ...words])).stdout.match(/^[^\t\n]+/gm) ?? [];

test.each(["bash", "zsh", "fish"] as const)("Tab completes in %s", async (shell) => {
  const id = await t.shell({ command: [shell === "bash" ? shell : program(shell)] });
  const lines = {
    "troupe shutd\t--kee\t": "troupe shutdown --keep-sessions",
    "troupe token rev\t": "troupe token revoke",
    "troupe new --theme li\t--profile=pla\t": "troupe new --theme light --profile=planning",
    "troupe new --cwd some-f\t": "troupe new --cwd some-folder/",
    [`troupe screen --count 3 ${target.slice(0, 8)}\t`]: `troupe screen --count 3 ${target}`,
  };
  for (const [keys, line] of Object.entries(lines)) {
    await t.send(id, keys);
    await t.waitText(id, `^\\$ ${line} ?$`);
    await t.send(id, "\x15");
  }
  expect(existsSync(join(t.project, "hit"))).toBe(false);
});

test("each kind of id has its own candidates, and hidden options have none", async () => {
  await t.cli(["token", "create", "watcher"]);
  const { tokens } = await t.client.access.listTokens({});
  expect(await offered(["token", "revoke", ""])).toEqual(tokens.map(({ id }) => id));
  expect(await offered(["stop", target, ""])).toContain(target);
  expect(await offered(["log", "--session", ""])).toContain(target);
  for (const _ of [1, 2]) await t.script("cat", { name: "server" });
  expect(await offered(["attach", "ser"])).toEqual(["server"]);
  expect(await offered(["new", "--provider", "cod"])).toEqual(["codex"]);
  expect(await offered(["send", target, ""])).toEqual([]);
  expect(await offered(["serve", "--back"])).toEqual([]);
  expect(await offered([""])).toEqual(expect.arrayContaining(["ls", "doctor", "help"]));
  expect((await t.cli(["completion", "csh"])).code).toBe(2);
});

test("Tab starts no daemon", async () => {
  const idle = new Troupe();
  expect(await offered(["stop", ""], idle)).toEqual([]);
  expect(existsSync(join(idle.state, "troupe.db"))).toBe(false);
  await idle.close();
});
