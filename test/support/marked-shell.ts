import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Event, MarkKind } from "../../clients/sdk/index.js";
import { outputOf, type Troupe } from "./troupe.js";

export const SHELLS = ["bash", "zsh", "fish"];

/** Each shell's prompt is "$ ". Without the last folder, fish would build its completions in the background. */
const FILES = {
  ".bashrc": "PS1='$ '\n",
  ".zshrc": "PS1='$ '\n",
  ".config/fish/config.fish": "set fish_greeting; function fish_prompt; echo '$ '; end\n",
  ".local/share/fish/generated_completions/none": "",
  ".cache/fish/generated_completions/none": "",
};

export const marksOf = (events: Event[]) =>
  events.flatMap(({ kind }) => (kind.case === "mark" ? [kind.value] : []));
export const clearsOf = (events: Event[]) =>
  events.flatMap(({ kind }) => (kind.case === "clear" ? [kind.value] : []));
const isMark = ({ kind }: Event, wanted: MarkKind) => kind.case === "mark" && kind.value.kind === wanted;

/** A home of its own, under the test's folder. */
export function makeHome(t: Troupe, files: Record<string, string> = {}) {
  const home = mkdtempSync(join(t.root, "home-"));
  for (const [name, text] of Object.entries({ ...FILES, ...files })) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
  return home;
}

/** Drives a session's shell by its marks. */
export function driveShell(t: Troupe, id: string) {
  /** The events from `since` until a prompt is ready, after so many commands have started. */
  async function prompt(since = 0n, commands = 0) {
    const events: Event[] = [];
    const abort = new AbortController();
    const options = { signal: abort.signal, timeoutMs: 30_000 };
    try {
      for await (const { event } of t.client.sessions.streamEvents({ sessionId: id, since }, options)) {
        events.push(event!);
        if (isMark(event!, MarkKind.OUTPUT)) commands--;
        if (isMark(event!, MarkKind.COMMAND) && commands <= 0) return events;
      }
      throw new Error("the session ended");
    } catch (cause) {
      throw new Error(`No prompt came. The screen:\n${(await t.screen(id)).join("\n")}`, { cause });
    } finally {
      abort.abort();
    }
  }

  /** Types keys and Enter, and describes the last command that they run. */
  async function run(keys: string, commands = 1) {
    const events = await prompt(await t.send(id, `${keys}\r`), commands);
    const start = events.findLastIndex((event) => isMark(event, MarkKind.OUTPUT));
    const end = events.findLastIndex((event) => isMark(event, MarkKind.FINISHED));
    const output = outputOf(events.slice(start, end)).toString();
    return {
      events,
      clears: clearsOf(events),
      command: marksOf(events.slice(start))[0]?.command,
      code: marksOf(events.slice(end))[0]?.exitCode,
      /** What lies between its marks, without escape sequences. */
      text: output.replace(
        /\x1b\][^\x07\x1b]*(\x07|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\(B|\x1b[=>]|\r/g,
        "",
      ),
    };
  }

  return { id, prompt, run };
}

/** Starts a shell, named as the command, with the given files in its home, and waits for its prompt. */
export async function startShell(
  t: Troupe,
  command: string,
  files: Record<string, string> = {},
  env: (home: string) => Record<string, string> = () => ({}),
) {
  const home = makeHome(t, files);
  const shell = driveShell(
    t,
    await t.create({ command: command.split(" "), env: { HOME: home, ...env(home) } }),
  );
  return { ...shell, home, startUp: await shell.prompt() };
}
