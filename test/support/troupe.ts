import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import {
  type CreateSessionRequestSchema,
  createConnectClient,
  type Event,
  type ReadScreenRequestSchema,
  type TroupeClient,
} from "../../clients/sdk/index.js";
import { findHome } from "../../proto/home.js";

export const CLI = fileURLToPath(new URL("../../dist/troupe.cjs", import.meta.url));

type Init<Schema extends DescMessage> = Exclude<MessageInitShape<Schema>, { $typeName: string }>;

export interface TroupeOptions {
  /** Variables for the daemon and the CLI, and so for the project's sessions. Undefined removes one. */
  env?: Record<string, string | undefined>;
  /** The text of config.toml. */
  config?: string;
  /** Files for the user's home, by relative path. The default .bashrc sets the prompt "$ ". */
  files?: Record<string, string>;
  /** Arguments for `troupe serve`. */
  serve?: string[];
  /** A command that runs the daemon by becoming it, as setpriv does. */
  under?: string[];
}

/** A user of their own in a temporary folder: a home, a Git repository on `main`, and no daemon yet. */
export class Troupe {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "troupe-test-")));
  /** TROUPE_HOME. */
  readonly state = join(this.root, "state");
  /** HOME. */
  readonly home = join(this.root, "home");
  readonly project = join(this.root, "project");
  /** Holds nothing of the machine's but the system's programs and Node. */
  readonly env: Record<string, string>;
  /** On the Unix socket. It lasts across restarts of the daemon. */
  readonly client: TroupeClient;
  /** What `troupe serve --json` printed last. */
  ready!: { url: string; address: string; socket: string; token: string; pid: number };
  /** The CLI that `start` runs. */
  build = CLI;
  private exited: Promise<unknown> | undefined;

  constructor(private readonly options: TroupeOptions = {}) {
    const bin = join(this.root, "bin");
    for (const folder of [this.state, this.home, this.project, bin]) mkdirSync(folder);
    writeFileSync(join(bin, "node"), `#!/bin/sh\nexec '${process.execPath}' "$@"\n`, { mode: 0o755 });
    writeFileSync(join(bin, "troupe"), `#!/bin/sh\nexec node '${CLI}' "$@"\n`, { mode: 0o755 });
    const env = {
      PATH: `${bin}:/usr/bin:/bin:/usr/sbin:/sbin`,
      HOME: this.home,
      SHELL: "/bin/bash",
      LANG: "C.UTF-8",
      TROUPE_HOME: this.state,
      ...options.env,
    };
    this.env = Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined));
    const files = {
      ".bashrc": "PS1='$ '\n",
      ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n",
      ...options.files,
    };
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.home, name)), { recursive: true });
      writeFileSync(join(this.home, name), text);
    }
    if (options.config !== undefined) writeFileSync(join(this.state, "config.toml"), options.config);
    this.git("init", "--quiet", "--initial-branch=main");
    this.git("commit", "--quiet", "--allow-empty", "--message=Start");
    this.client = createConnectClient({ socket: findHome(this.env).socket });
  }

  /** The page's address. */
  get origin() {
    return new URL(this.ready.url).origin;
  }

  /** Starts the daemon in the project, on the port that it had before, if any. */
  async start() {
    const [program, ...args] = [
      ...(this.options.under ?? []),
      process.execPath,
      this.build,
      "serve",
      "--json",
      ...(this.ready ? [] : ["--port=0"]),
      ...(this.options.serve ?? []),
    ];
    const daemon = spawn(program!, args, {
      cwd: this.project,
      env: this.env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.exited = once(daemon, "exit");
    for await (const line of createInterface(daemon.stdout)) {
      this.ready = JSON.parse(line);
      return this;
    }
    throw new Error("the daemon did not start");
  }

  /** Ends the daemon alone. Its sessions run on. */
  async kill(signal: NodeJS.Signals = "SIGKILL") {
    process.kill(this.ready.pid, signal);
    await this.exited;
    this.exited = undefined;
  }

  async restart(signal: NodeJS.Signals = "SIGKILL") {
    await this.kill(signal);
    await this.start();
  }

  /** Ends everything, and deletes the folder. */
  async close() {
    const { code, stderr } = await this.cli(["shutdown"]);
    if (code !== 0) throw new Error(`shutdown failed: ${stderr}`);
    await this.exited;
    this.client.close();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  git(...args: string[]) {
    return execFileSync("git", args, { cwd: this.project, env: this.env, encoding: "utf8" });
  }

  /** Runs the CLI, in the project unless told otherwise. */
  async cli(
    args: string[],
    options: { input?: string | Uint8Array; cwd?: string; env?: Record<string, string> } = {},
  ) {
    const child = spawn(process.execPath, [CLI, ...args], {
      cwd: options.cwd ?? this.project,
      env: { ...this.env, ...options.env },
    });
    child.stdin.on("error", () => {}).end(options.input);
    const [out, err, [code]] = await Promise.all([
      child.stdout.toArray(),
      child.stderr.toArray(),
      once(child, "close"),
    ]);
    const bytes = Buffer.concat(out);
    return { code: code as number, bytes, stdout: bytes.toString(), stderr: Buffer.concat(err).toString() };
  }

  /** Starts a session, and returns its id. */
  async create(request: Init<typeof CreateSessionRequestSchema> = {}) {
    return (await this.client.sessions.createSession(request)).session!.id;
  }

  /** Starts a session that runs a bash script. */
  script(text: string, request: Init<typeof CreateSessionRequestSchema> = {}) {
    return this.create({ command: ["bash", "-c", text], ...request });
  }

  /** Starts the user's shell, and waits for its prompt. */
  async shell(request: Init<typeof CreateSessionRequestSchema> = {}) {
    const id = await this.create(request);
    await this.waitText(id, "^\\$ ?$");
    return id;
  }

  /** Types bytes, and returns the offset from which their effects lie. Enter is "\r". */
  async send(sessionId: string, data: string | Uint8Array) {
    return (await this.client.sessions.sendInput({ sessionId, data: Buffer.from(data) })).offset;
  }

  async session(sessionId: string) {
    return (await this.client.sessions.getSession({ sessionId })).session!;
  }

  /** The screen's rows, without the empty ones at the bottom. */
  async screen(sessionId: string, request: Init<typeof ReadScreenRequestSchema> = {}) {
    const { lines } = await this.client.sessions.readScreen({ sessionId, ...request });
    return lines.slice(0, lines.findLastIndex(Boolean) + 1);
  }

  waitText(sessionId: string, pattern: string) {
    return this.wait(sessionId, { case: "text", value: pattern });
  }

  waitOutput(sessionId: string, pattern: string, since = 0n) {
    return this.wait(sessionId, { case: "output", value: pattern }, since);
  }

  /** Waits for the session's end, and returns its description. */
  async waitExit(sessionId: string) {
    return (await this.wait(sessionId, { case: "exit", value: true })).session!;
  }

  /** The events that are recorded now. */
  async events(sessionId: string, since = 0n) {
    const events: Event[] = [];
    for await (const { event } of this.client.sessions.streamEvents({ sessionId, since, recordedOnly: true }))
      events.push(event!);
    return events;
  }

  /** The output that is recorded now. */
  async output(sessionId: string, since = 0n) {
    return outputOf(await this.events(sessionId, since));
  }

  /** The files under the state folder that hold `text`. */
  filesHolding(text: string): string[] {
    const entries = readdirSync(this.state, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    try {
      return entries
        .map((entry) => join(entry.parentPath, entry.name))
        .filter((path) => readFileSync(path).includes(text));
    } catch (error) {
      // A checkpoint got its final name meanwhile.
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return this.filesHolding(text);
      throw error;
    }
  }

  private async wait(sessionId: string, condition: any, since = 0n) {
    try {
      return await this.client.sessions.wait({ sessionId, condition, since, timeout: { seconds: 60n } });
    } catch (error) {
      const screen = await this.screen(sessionId).catch(() => []);
      throw new Error(`${(error as Error).message}. The screen:\n${screen.join("\n")}`, { cause: error });
    }
  }
}

/** A real daemon from dist/, for a user of its own. Close it after the tests. */
export function startTroupe(options?: TroupeOptions) {
  return new Troupe(options).start();
}

export function outputOf(events: Event[]) {
  return Buffer.concat(events.flatMap(({ kind }) => (kind.case === "output" ? [kind.value] : [])));
}
