// tmux plays the user's terminal, and tells what state it is left in.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { SessionState } from "../../clients/sdk/index.js";
import { program } from "../support/programs.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

const STATE = [
  "alternate_on",
  "cursor_flag",
  "insert_flag",
  "keypad_cursor_flag",
  "keypad_flag",
  "mouse_any_flag",
  "mouse_sgr_flag",
  "origin_flag",
  "wrap_flag",
  "scroll_region_upper",
  "scroll_region_lower",
  "pane_tabs",
  "pane_title",
  "pane_bg",
]
  .map((name) => `${name}=#{${name}}`)
  .join(" ");

/** Changes all that it can in a terminal, and then runs a line of input. */
const VANDAL = String.raw`stty -echo; echo ready; read
  printf '\e[?1049h\e[?1049l\ec\e[3J\e[?1;1003;1006;2004h\e[?7;25l\e=\e[4h\e[3;8r\e[?6h\e[3g\e]2;mine\a\e]11;#ff0000\a'
  printf '\e[41mWRECKED\e(0'; read -r line; eval "$line"`;

let t: Troupe;
let terminals = 0;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

/** A terminal with a scrollback, which runs `troupe attach` between two readings of its termios. */
async function attach(...args: string[]) {
  const base = join(t.root, `terminal-${++terminals}`);
  const tmux = (...command: string[]) =>
    execFileSync(program("tmux"), ["-u", "-f", "/dev/null", "-S", base, ...command], {
      env: t.env,
      encoding: "utf8",
    });
  const script = `seq 30; stty -g >${base}.before; read -rsp BEFORE
    sh -c 'echo $$ >${base}.pid; exec troupe attach "$@"' - "$@"
    status=$?; stty -g >${base}.after; echo "status $status"; cat -v`;
  const setUp = "start-server ; set -g status off ; new-session -d -x60 -y12".split(" ");
  tmux(...setUp, "bash", "-c", script, "-", ...args);
  onTestFinished(() => void tmux("kill-server"));
  const terminal = {
    tmux,
    screen: () => tmux("capture-pane", "-p").trimEnd(),
    state: () => tmux("display-message", "-p", STATE),
    keys: (...keys: string[]) => tmux("send-keys", ...keys),
    shows: (text: string | RegExp) => expect.poll(terminal.screen).toMatch(text),
    pid: () => Number(readFileSync(`${base}.pid`, "utf8")),
    paste(text: string) {
      writeFileSync(`${base}.paste`, text);
      tmux("load-buffer", `${base}.paste`, ";", "paste-buffer", "-p");
    },
    /** Waits for the command's end, and checks that only its last words were added to the terminal. */
    async isRestored(status: number) {
      await terminal.shows(/status \d+$/);
      expect(terminal.state()).toBe(before.state);
      expect(readFileSync(`${base}.after`, "utf8")).toBe(readFileSync(`${base}.before`, "utf8"));
      terminal.paste("pasted");
      await terminal.shows("pasted");
      const all = tmux("capture-pane", "-peJ", "-S-").trimEnd();
      expect(all.slice(0, before.text.length)).toBe(before.text);
      expect(all.slice(before.text.length)).toMatch(
        new RegExp(`^(troupe: [^\x1b\n]*\n)?status ${status}\npasted$`),
      );
    },
  };
  await terminal.shows("BEFORE");
  const before = { state: terminal.state(), text: tmux("capture-pane", "-peJ", "-S-").trimEnd() };
  terminal.keys("Enter");
  return terminal;
}

/** The terminal shows what the host says that the screen is. */
async function agrees(terminal: { screen(): string }, id: string) {
  await expect
    .poll(async () => [terminal.screen(), (await t.screen(id)).map((row) => row.trimEnd()).join("\n")])
    .toSatisfy(([shown, truth]) => shown === truth);
}

const size = async (id: string) => t.session(id).then(({ cols, rows }) => `${cols}x${rows}`);

test("shows the screen, types, follows the window's size, and detaches", async () => {
  const id = await t.shell();
  await t.send(id, "seq 50; echo earlier\r");
  await t.waitText(id, "^earlier\\n\\$");
  const terminal = await attach(id);
  await terminal.shows(/Ctrl\+] detaches.*^earlier$/ms);
  terminal.keys("stty size", "Enter");
  await terminal.shows(/^12 60$/m);
  terminal.tmux("resize-window", "-x70", "-y15");
  await expect.poll(() => size(id)).toBe("70x15");
  terminal.keys("sh -c 'echo asleep; exec sleep 100'", "Enter");
  await t.waitText(id, "^asleep");
  terminal.keys("C-c");
  await t.waitText(id, "\\^C\\n\\$");
  await agrees(terminal, id);
  terminal.keys("echo last", "Enter", "C-]");
  await terminal.shows(/detached from.*status 0/s);
  await t.waitText(id, "^last$");
  expect((await t.session(id)).state).toBe(SessionState.RUNNING);
});

describe("leaves the terminal as it was", () => {
  async function wrecked(...args: string[]) {
    const id = await t.script(VANDAL);
    const terminal = await attach(id, ...args);
    await terminal.shows("ready");
    terminal.keys("Enter");
    await terminal.shows("WRECKED");
    await expect
      .poll(terminal.state)
      .toMatch(/alternate_on=1 cursor_flag=0 insert_flag=1 .* mouse_sgr_flag=1/);
    return { id, terminal };
  }

  test("on a detach, by a key of the user's choice", async () => {
    const { terminal } = await wrecked("--detach-key", "C-q");
    terminal.keys("C-q");
    await terminal.isRestored(0);
  });

  test.each([
    ["exit 3", 3],
    ["kill -9 $$", 137],
  ])("when the program ends by %s", async (line, status) => {
    const { terminal } = await wrecked();
    terminal.keys(line, "Enter");
    await terminal.isRestored(status);
  });

  test.each([
    ["SIGTERM", 143],
    ["SIGHUP", 129],
  ] as const)("on %s", async (signal, status) => {
    const { terminal } = await wrecked();
    process.kill(terminal.pid(), signal);
    await terminal.isRestored(status);
  });

  test("while it is suspended", async () => {
    const { terminal } = await wrecked();
    process.kill(terminal.pid(), "SIGTSTP");
    await expect.poll(terminal.state).toMatch(/alternate_on=0 cursor_flag=1 insert_flag=0/);
    await expect
      .poll(() => execFileSync("ps", ["-o", "stat=", "-p", `${terminal.pid()}`]).toString())
      .toMatch(/^T/);
    process.kill(terminal.pid(), "SIGCONT");
    await terminal.shows("WRECKED");
    terminal.keys("C-]");
    await terminal.isRestored(0);
  });

  test("when the session is lost, which is no exit", async () => {
    const { terminal } = await wrecked();
    process.kill((await t.client.daemon.getDaemon({})).hostPid, "SIGKILL");
    await terminal.isRestored(1);
    expect(terminal.screen()).toContain("has no exit");
  });

  test("when the session had ended before", async () => {
    const id = await t.script("exit 4");
    await t.waitExit(id);
    await (await attach(id)).isRestored(4);
  });
});

test("a full-screen program comes and goes, and a bare line feed stays one", async () => {
  const id = await t.script(
    String.raw`stty -echo -opost; printf 'BASE\nDOWN'; read; printf '\e[?1049h\e[HFULL'; read; printf '\e[?1049l\nEND'; read`,
  );
  const terminal = await attach(id);
  await terminal.shows("DOWN");
  terminal.keys("Enter");
  await expect.poll(terminal.screen).toBe("FULL");
  terminal.keys("Enter");
  await expect.poll(terminal.screen).toBe("BASE\n    DOWN\n        END");
  const live = await t.script(String.raw`stty -echo -opost; printf go; read; printf '\na\nb'; read`);
  const second = await attach(live);
  await expect.poll(second.screen).toBe("go");
  second.keys("Enter");
  await expect.poll(second.screen).toBe("go\n  a\n   b");
});

test("vim edits a file, and the shell's screen returns", async () => {
  const id = await t.shell();
  const terminal = await attach(id);
  await terminal.shows("$");
  terminal.keys(`${program("vim")} --clean note`, "Enter");
  await terminal.shows(/^~$/m);
  terminal.keys("i", "漢ñ", "Enter", "two", "Up", "Home", ">");
  await terminal.shows(">漢ñ");
  await agrees(terminal, id);
  terminal.keys("Escape", ":wq", "Enter");
  await terminal.shows(/--clean note\n\$$/);
  expect(readFileSync(join(t.project, "note"), "utf8")).toBe(">漢ñ\ntwo\n");
});

test("waits for a daemon that is away, and delivers what was typed meanwhile once", async () => {
  const id = await t.script("stty raw -echo; printf ready:; cat");
  const terminal = await attach(id);
  await terminal.shows("ready:");
  terminal.keys("one,");
  await t.kill();
  await terminal.shows("waiting for the daemon");
  terminal.keys("two,");
  await t.start();
  terminal.keys("three");
  await expect.poll(terminal.screen).toBe("ready:one,two,three");
});

test("a paste arrives whole, and only the host answers a query", async () => {
  const text = `${"0123456789".repeat(20_000)}\x1d`;
  const expected = `\x1b[1;1R\x1b[200~${text}\x1b[201~`;
  const id = await t.script(
    String.raw`stty raw -echo; printf go; read -rn1; printf '\r\e[6n\e[?2004hready'; head -c ${expected.length} >got`,
  );
  const terminal = await attach(id);
  await terminal.shows("go");
  terminal.keys("x");
  await terminal.shows("ready");
  terminal.paste(text);
  await terminal.shows("status 0");
  expect(readFileSync(join(t.project, "got"), "utf8") === expected).toBe(true);
});

test("draws the session's grid while another sets the size, and takes it back with a key", async () => {
  const id = await t.shell();
  const terminal = await attach(id);
  await expect.poll(() => size(id)).toBe("60x12");
  await t.client.sessions.resizeSession({ sessionId: id, cols: 20, rows: 5 });
  await t.send(id, "seq 9; printf '%030d\\n' 0\r");
  await t.waitText(id, "^0{30}\\n\\$");
  await agrees(terminal, id);
  terminal.keys("x");
  await expect.poll(() => size(id)).toBe("60x12");
  await terminal.shows("$ x");
  await agrees(terminal, id);
});

test("Ctrl+C ends a flood, and the screen is true afterwards", async () => {
  const id = await t.shell();
  const terminal = await attach(id);
  await terminal.shows("$");
  terminal.keys("yes", "Enter");
  await terminal.shows(/^y\ny\ny$/m);
  terminal.keys("C-c");
  await t.waitText(id, "^\\$ ?$");
  await agrees(terminal, id);
});

describe("the scrollback", () => {
  const rows = (from: number, to: number) =>
    Array.from({ length: to - from + 1 }, (_, index) => from + index).join("\n");

  test("is paged through while the program runs on, and gets none of those keys", async () => {
    const id = await t.create({ command: ["sh", "-c", "seq 99; cat -v"], cols: 60, rows: 12 });
    await t.waitText(id, "^99$");
    const terminal = await attach(id);
    await terminal.shows(/Shift\+PageUp scrolls back.*^99$/ms);
    const steps: [keys: string[], from: number][] = [
      [["S-PPage"], 79],
      [["M-PPage", "Up", "k"], 66],
      [["Home", "PPage", "y", "Enter"], 1],
      [["NPage", "Down"], 13],
    ];
    for (const [keys, from] of steps) {
      terminal.keys(...keys);
      const status = ` troupe: rows ${from}-${from + 10} of 100; q returns`;
      await expect.poll(terminal.screen).toBe(`${rows(from, from + 10)}\n${status}`);
    }
    await t.send(id, "meanwhile\r");
    await t.waitText(id, "meanwhile\\nmeanwhile");
    terminal.keys("-l", "\x1b[<64;1;1M");
    await expect.poll(terminal.screen).toBe(`${rows(10, 20)}\n troupe: rows 10-20 of 100; q returns`);
    terminal.keys("q", "after", "Enter");
    await terminal.shows(/^99\nmeanwhile\nmeanwhile\nafter\nafter$/m);
    await agrees(terminal, id);
    expect(terminal.state()).toMatch(/cursor_flag=1 .* wrap_flag=1/);
  });

  test("opens by a key of the user's choice, and a detach from it leaves the terminal as it was", async () => {
    const id = await t.create({ command: ["sh", "-c", "seq 99; cat -v"], cols: 60, rows: 12 });
    await t.waitText(id, "^99$");
    const terminal = await attach(id, "--scroll-key", "C-b");
    await terminal.shows("Ctrl+B scrolls back");
    terminal.keys("S-PPage");
    await t.waitText(id, "\\[5;2~");
    terminal.keys("C-b");
    await terminal.shows("rows 79-89 of 100");
    terminal.tmux("resize-window", "-x60", "-y10");
    await terminal.shows("rows 81-89 of 100");
    terminal.tmux("resize-window", "-x60", "-y12");
    await terminal.shows("rows 79-89 of 100");
    terminal.keys("C-]");
    await terminal.isRestored(0);
  });
});

test("a session cannot be attached to itself", async () => {
  const id = await t.script("troupe attach $TROUPE_SESSION", { cols: 200 });
  expect((await t.waitExit(id)).exit!.status.value).toBe(1);
  expect((await t.screen(id)).join()).toContain("cannot be attached to itself");
});
