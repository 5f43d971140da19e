// An agent for tests, with a prompt box, turns and dialogs. Like the real ones, its dialogs take any Enter as yes.
//
// SIGNALS is "report" (OSC 7501), "title" (as Gemini, with a trust dialog that its title hides) or "none".
// With HOLD_START it starts once a file named "start" is in HOME. With TRUST it first asks for trust.
// It takes its first BREAKS Enters for line breaks, as Gemini does when it is slow after a paste.
// A prompt's last word picks the turn: "ask" needs an approval, "hold" lasts until Esc or SIGUSR2, "fail" fails,
// "menu" opens a menu and no turn, "exit" exits. All that it is given is logged to HOME/SESSION.log, as JSON lines.
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

const { SIGNALS = "report", HOLD_START, TRUST, HOME, TROUPE_SESSION } = process.env;
const TITLES = { idle: "◇  Ready", done: "◇  Ready", working: "✦  Working…", blocked: "✋  Action Required" };
const log = (entry) => appendFileSync(`${HOME}/${TROUPE_SESSION}.log`, `${JSON.stringify(entry)}\n`);
const write = (text) => process.stdout.write(text.replaceAll("\n", "\r\n"));

const transcript = [];
let box = "";
let mode = "idle";
let breaks = Number(process.env.BREAKS ?? 0);

function signal(state, more = "") {
  if (SIGNALS === "report") write(`\x1b]7501;state=${state}:app=scripted${more}\x1b\\`);
  if (SIGNALS === "title") write(`\x1b]0;${TITLES[state] ?? TITLES.idle}\x07`);
}

function draw() {
  const dialog = `╭───╮\n│ ${mode}? │\n│ ● 1. Yes │\n│   2. No │\n╰───╯`;
  const shown = box.length > 200 ? "[Pasted text]" : box || "  Type your message or @path/to/file";
  const bottom =
    { approval: dialog, trust: dialog, menu: "Pick a model" }[mode] ??
    `> ${shown}\n${"▀".repeat(20)}\nfooter`;
  write(`\x1b[H\x1b[2J${[...transcript.slice(-10), bottom].join("\n")}`);
}

function enter(next, state, more) {
  mode = next;
  if (state) signal(state, more);
  draw();
}

function finish(words, state = "done", more = "") {
  transcript.push(words);
  enter("idle", state, more);
}

function submit(prompt) {
  log({ prompt });
  const verb = prompt.trim().split(/\s/).at(-1);
  if (verb === "menu") return enter("menu");
  transcript.push(`> ${prompt.slice(-100)}`);
  enter("working", "working");
  if (verb === "exit") process.exit(0);
  else if (verb === "ask") enter("approval", "blocked", `:kind=permission:msg=${btoa("run rm")}`);
  else if (verb === "fail") finish("failed", "error", `:msg=${btoa("out of credit")}`);
  else if (verb !== "hold") finish(`answered ${verb}`);
}

function press(key) {
  if (mode === "approval" || mode === "trust" || mode === "menu") {
    if (!["\r", "y", "\x1b"].includes(key)) return;
    log({ [mode]: key !== "\x1b" });
    if (mode === "approval" && key !== "\x1b") signal("working");
    return finish(`${mode} closed`, mode === "approval" && key !== "\x1b" ? "done" : "idle");
  }
  if (key === "\x1b") return mode === "working" && finish("interrupted", "idle");
  if (key === "\r" && box && mode === "idle" && breaks-- > 0) box += "\n";
  else if (key === "\r" && box && mode === "idle") {
    const prompt = box;
    box = "";
    return submit(prompt);
  }
  if (key.startsWith("\x1b[200~")) box += key.slice(6, -6).replaceAll("\r", "\n");
  else if (key === "\x1b\r") box += "\n";
  else if (key === "\x03") box = "";
  else if (key === "\x7f") box = box.slice(0, -1);
  else if (key >= " ") box += key;
  draw();
}

const args = process.argv.slice(2);
log({ args, cwd: process.cwd() });
process.on("SIGUSR2", () => finish("released"));
process.stdin.setRawMode(true).setEncoding("utf8");
while (HOLD_START && !existsSync(`${HOME}/start`)) await setTimeout(10);
write("\x1b[?2004h");
if (!TRUST || SIGNALS === "title") enter("idle", "idle");
if (TRUST) enter("trust", SIGNALS === "report" && "blocked", ":kind=permission");
else if (args.includes("--")) submit(args.at(-1));

let input = "";
for await (const piece of process.stdin) {
  log({ input: piece });
  input += piece;
  while (input && (!input.startsWith("\x1b[200~") || input.includes("\x1b[201~"))) {
    const [key] = /^\x1b\[200~.*?\x1b\[201~|^\x1b\[[<\d;]*.|^\x1b\r|^./su.exec(input);
    input = input.slice(key.length);
    press(key);
  }
}
