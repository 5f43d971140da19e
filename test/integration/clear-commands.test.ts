import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toJsonString } from "@bufbuild/protobuf";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ClearScope, ListSessionsResponseSchema, Profile } from "../../clients/sdk/index.js";
import { clearsOf, driveShell, SHELLS, startShell } from "../support/marked-shell.js";
import { startTroupe, type Troupe } from "../support/troupe.js";
import { TestViewer } from "../support/viewer.js";

const { ALL, SCROLLBACK } = ClearScope;
const FILL = "seq -f old%g 100";
/** An agent with a prompt, which also asks for a key with echo off. */
const AGENT = `${FILL}
while read -erp '> ' line; do
  if [ "$line" = login ]; then read -rsp 'Key: ' key; echo; echo "tests pass"; else echo "took \${#line}"; fi
done`;
const provider = (name: string, more = "") =>
  `[providers.${name}]\ncommand = "bash"\nargs = ["-c", ${JSON.stringify(AGENT)}]\n${more}\n`;

let t: Troupe;
beforeAll(async () => {
  const config =
    provider("mine") + provider("careful", 'clear = "scrollback"') + provider("never", 'clear = "none"');
  t = await startTroupe({ config });
});
afterAll(() => t.close());

const everything = async (id: string) => (await t.screen(id, { history: {} })).join("\n");

const view = (sessionId: string) => new TestViewer(t.client, { sessionId });

describe.each(SHELLS)("at %s's prompt", (name) => {
  test("each clear command erases the viewport and the scrollback, once, however it is entered", async () => {
    const shell = await startShell(t, name);
    const entries = [
      "clear",
      "cls",
      "/clear",
      "/new",
      "/reset",
      "clx\x7fs",
      "cl🌵\bs",
      "junk\x15cls",
      "a\x17cls",
    ];
    for (const keys of [...entries, "\x1b[200~cls\x1b[201~", "cs\x1b[Dl"]) {
      await shell.run(FILL);
      expect(await everything(shell.id)).toContain("old1\n");
      expect([keys, (await shell.run(keys)).clears]).toEqual([keys, [ALL]]);
      expect(await everything(shell.id)).not.toContain("old");
    }
    expect((await t.output(shell.id)).toString()).toContain("old100");
  });

  test("so does one that is typed key by key, typed ahead or recalled", async () => {
    const shell = await startShell(t, name);
    for (const key of "cls") await t.send(shell.id, key);
    expect((await shell.run("")).clears).toEqual([ALL]);
    expect((await shell.run("\x1b[A")).clears).toEqual([ALL]);
    const since = await t.send(
      shell.id,
      `sh -c 'echo old$0; until [ -e go-${name} ]; do sleep 0.01; done' 1\r`,
    );
    await t.waitOutput(shell.id, "old1", since);
    await t.send(shell.id, "cls\r");
    writeFileSync(join(t.project, `go-${name}`), "");
    expect(clearsOf(await shell.prompt(since, 2))).toEqual([ALL]);
    expect(await everything(shell.id)).not.toContain("old");
  });

  test("no other line does", async () => {
    const shell = await startShell(t, name);
    await shell.run(FILL);
    for (const keys of ["clearance", "echo clear", "\x1b[A cls", "echo '\rclear\r'"]) await shell.run(keys);
    const since = await t.send(shell.id, "sh -c 'echo reading$0; exec cat' 1\r");
    await t.waitOutput(shell.id, "reading1", since);
    await shell.prompt(await t.send(shell.id, "clear\rcls\r\x04"));
    expect(clearsOf(await t.events(shell.id))).toEqual([]);
    expect(await everything(shell.id)).toContain("old1\n");
  });

  test("a password is not a clear or the last command, and is kept nowhere", async () => {
    const shell = await startShell(t, name);
    const line = `bash -c 'read -rsp "Password$0 " a; read -rsp "Again$0 " a' :`;
    await t.send(shell.id, `${line}\r`);
    await t.waitText(shell.id, "Password:");
    await t.send(shell.id, "clear\r");
    await t.waitText(shell.id, "Again:");
    await shell.prompt(await t.send(shell.id, "hunter-2-secret\r"));
    expect(clearsOf(await t.events(shell.id))).toEqual([]);
    await expect.poll(async () => (await t.session(shell.id)).lastCommand).toBe(line);
    await t.client.sessions.stopSession({ sessionId: shell.id });
    const replies = [
      toJsonString(ListSessionsResponseSchema, await t.client.sessions.listSessions({})),
      (await t.cli(["events", shell.id, "--json"])).stdout,
      (await t.cli(["inspect", "actors", "--json"])).stdout,
      await everything(shell.id),
      await t.output(shell.id),
    ];
    expect(replies.join()).not.toContain("hunter");
    expect(t.filesHolding("hunter")).toEqual([]);
  });
});

test("a here-document, read and vim take clear as text", async () => {
  const shell = await startShell(t, "bash");
  await shell.run(FILL);
  await t.send(shell.id, "cat <<END\r");
  await t.waitText(shell.id, "^> ?$");
  expect((await shell.run("clear\rEND")).text).toBe("clear\n");
  await t.send(shell.id, "read -ep 'Name: '\r");
  await t.waitText(shell.id, "^Name:");
  await shell.run("cls", 0);
  await t.send(shell.id, "vim -u NONE -i NONE note\r");
  await t.waitText(shell.id, "^~");
  for (const keys of ["i\r", "clear\r", "\x1b"]) await t.send(shell.id, keys);
  await shell.run(":wq", 0);
  expect(readFileSync(join(t.project, "note"), "utf8")).toBe("\nclear\n\n");
  expect(clearsOf(await t.events(shell.id))).toEqual([]);
  expect(await everything(shell.id)).toContain("old1\n");
});

test("in a shell with no marks, only its own sequences clear", async () => {
  const id = await t.shell({ command: ["sh"], env: { PS1: "$ " } });
  await t.send(id, `${FILL}\rcls\r`);
  await t.waitText(id, "not found");
  expect(await everything(id)).toContain("old2\n");
  await t.send(id, "clear\r");
  await expect.poll(() => t.screen(id)).toHaveLength(1);
  expect(clearsOf(await t.events(id))).toEqual([]);
});

test("every viewer and every later snapshot agrees, across a restart of the daemon and the session's end", async () => {
  const shell = await startShell(t, "bash");
  await shell.run(FILL);
  const viewers = [view(shell.id), view(shell.id)];
  for (const viewer of viewers) await expect.poll(() => viewer.lines().join("\n")).toContain("old1\n");
  await t.cli(["send", shell.id, "cls", "--enter"]);
  await t.waitText(shell.id, "not found\n\\$ ?$");
  const cleared = (await everything(shell.id)).trimEnd();
  expect(cleared).not.toContain("old");
  for (const viewer of [...viewers, view(shell.id)]) {
    await expect.poll(() => viewer.lines().join("\n")).toBe(cleared);
    await viewer.close();
  }
  await t.restart();
  expect((await t.cli(["ls"])).stdout).toMatch(/\bcls\b/);
  await t.client.sessions.stopSession({ sessionId: shell.id });
  await t.restart();
  expect(await everything(shell.id)).not.toContain("old");
  expect((await t.session(shell.id)).lastCommand).toBe("cls");
});

test("Restart begins with a fresh line and no last command", async () => {
  const old = await startShell(t, "bash");
  await old.run("true");
  await t.send(old.id, "cl");
  const { session } = await t.client.sessions.restartSession({ sessionId: old.id });
  const shell = driveShell(t, session!.id);
  await shell.prompt();
  expect((await t.session(shell.id)).lastCommand).toBe("");
  expect((await shell.run("s")).clears).toEqual([]);
  expect((await shell.run("cls")).clears).toEqual([ALL]);
});

describe("an agent", () => {
  async function startAgent(provider: string) {
    const id = await t.create({ profile: Profile.AGENT, provider });
    await t.waitText(id, "^> ?$");
    return id;
  }

  test.each([
    ["mine", [ALL], []],
    ["careful", [SCROLLBACK], ["old99"]],
    ["never", [], ["old2", "old99"]],
  ])("of provider %s clears by its policy", async (provider, clears, left) => {
    const id = await startAgent(provider);
    await t.send(id, "/clear\r");
    await t.waitText(id, "took 6");
    expect(clearsOf(await t.events(id))).toEqual(clears);
    expect((await everything(id)).match(/^old(2|99)$/gm) ?? []).toEqual(left);
  });

  test("has as its last command a line that it showed, wrapped or not, and never a key", async () => {
    const id = await startAgent("mine");
    const long = "please fix the 漢字 bug ".repeat(12).trim();
    for (const line of ["hi", long, "login"]) {
      await t.waitOutput(id, "^(>|Key:) $", await t.send(id, `${line}\r`));
      await expect.poll(async () => (await t.session(id)).lastCommand).toBe(line);
    }
    await t.send(id, "pass\r");
    await t.waitText(id, "tests pass\n> ?$");
    await t.client.sessions.stopSession({ sessionId: id });
    expect((await t.session(id)).lastCommand).toBe("login");
  });

  test.each(["claude", "claude-inline", "codex", "codex-inline", "gemini"])(
    "that replays the capture %s keeps its viewport on /clear, and shows its prompt as typed",
    async (capture) => {
      const cast = readFileSync(new URL(`../fixtures/captures/${capture}.cast`, import.meta.url), "utf8");
      const events: [number, string, string][] = cast
        .trim()
        .split("\n")
        .slice(1)
        .map((line) => JSON.parse(line));
      const enter = events.findIndex(([, kind, data]) => kind === "i" && data === "\r");
      const pasted = events.find(([, kind]) => kind === "i")![2];
      const output = events.slice(0, enter).flatMap(([, kind, data]) => (kind === "o" ? [data] : []));
      const file = join(t.root, `${capture}.out`);
      writeFileSync(file, `${"old\r\n".repeat(100)}\x1b[2J\x1b[H${output.join("")}\x1b]2;drawn\x07`);
      const id = await t.script(`stty raw -echo; cat '${file}'; exec cat >/dev/null`, {
        profile: Profile.AGENT,
        provider: capture.split("-")[0],
      });
      await expect.poll(async () => (await t.session(id)).title).toBe("drawn");
      const viewport = await t.screen(id);

      await t.send(id, `${pasted}\r`);
      await expect.poll(async () => (await t.session(id)).lastCommand).toBe(pasted.slice(6, -6));
      await t.send(id, "/clear\r");
      await expect.poll(async () => clearsOf(await t.events(id))).toEqual([SCROLLBACK]);
      expect(await t.screen(id, { history: {} })).toEqual(viewport);
    },
  );
});
