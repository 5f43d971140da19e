import { existsSync } from "node:fs";
import { simpleGit } from "simple-git";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { MIB } from "../../proto/limits.js";
import type { Variables } from "../variables.js";

export type Setting = readonly [key: string, value: string];

/** A hook or a checkout that says nothing for this long is taken to hang, and is interrupted. */
const SILENCE_MS: number = 10 * 60_000;
/** The same for reading, which a named pipe among Git's files can block, with other projects waiting behind. */
const READING_SILENCE_MS: number = 60_000;
/** The status of about a million files. */
const MAX_OUTPUT_BYTES: number = 128 * MIB;
/** How long a process that a hook left in the background may hold git's pipes open. */
const PIPE_GRACE_MS: number = 2000;
const MAX_COMPLAINT_CHARS: number = 2000;

/** What git needs of the daemon's own variables. The rest may belong to another project. */
const BASICS: RegExp = /^(PATH|HOME|USER|LANG|TMPDIR|XDG_CONFIG_HOME|GNUPGHOME|SSH_AUTH_SOCK|GIT_\w+)$/;
/** These could point git at another repository, or have it wait for a person. */
const DROPPED: RegExp =
  /^(GIT_(?!(AUTHOR|COMMITTER)_(NAME|EMAIL)$|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$|LFS_).*|EDITOR|VISUAL|PAGER|PREFIX|SSH_ASKPASS)$/i;

/** Reading takes no lock, and never fetches what a partial clone lacks: a remote's address can be a command. */
const READING_VARIABLES: Variables = {
  GIT_OPTIONAL_LOCKS: "0",
  GIT_ALLOW_PROTOCOL: "",
  GIT_NO_LAZY_FETCH: "1",
};
const READING_SETTINGS: readonly Setting[] = [
  ["core.fsmonitor", "false"],
  ["core.hooksPath", "/dev/null"],
  // Up to 20 threads for each call, which would crowd out the sessions.
  ["core.preloadIndex", "false"],
];

export interface RunOptions {
  readonly input?: string | Buffer;
  /** Exit codes besides 0 that are answers, not failures. */
  readonly allow?: readonly number[];
  /** Ends git past this much output, and returns what came. */
  readonly cutAtBytes?: number;
}

export interface Result {
  readonly code: number;
  readonly stdout: Buffer;
  readonly cut: boolean;
}

/** Runs git in one directory. Callers keep users' text away from its options. */
export class Git {
  private constructor(
    readonly directory: string,
    private readonly variables: Variables,
    private readonly settings: readonly Setting[],
    private readonly purpose: "changes" | "reading" | "files",
  ) {}

  /** As the user would run it, with the repository's hooks and filters. Only for changes that were asked for. */
  static forChanges(directory: string, environment: Variables = {}): Git {
    const basics = Object.entries(process.env as Variables).filter(([name]) => BASICS.test(name));
    const kept = [...basics, ...Object.entries(environment)].filter(([name]) => !DROPPED.test(name.trim()));
    return new Git(directory, { ...Object.fromEntries(kept), GIT_TERMINAL_PROMPT: "0" }, [], "changes");
  }

  /** For refs and objects. To look at a worktree's files, use `forFiles`. */
  static forReading(directory: string, environment?: Variables): Git {
    const { variables } = Git.forChanges(directory, environment);
    return new Git(directory, { ...variables, ...READING_VARIABLES }, READING_SETTINGS, "reading");
  }

  /** For reading a worktree's files, at low priority, without the filters that its repository has a say in. */
  static async forFiles(directory: string, environment?: Variables): Promise<Git> {
    const git = Git.forReading(directory, environment);
    const listed = await git.fields("config", "--list", "--show-scope", "--name-only", "-z");
    const settings = [...git.settings];
    for (let at = 0; at < listed.length; at += 2)
      settings.push(...antidotes(listed[at] as string, listed[at + 1] as string));
    if (settings.some(([key]) => key.includes("\ufffd")))
      throw refusal(ErrorReason.GIT_FAILED, `${directory} has a filter or hook whose name is not UTF-8`);
    return new Git(directory, git.variables, settings, "files");
  }

  with(variables: Variables, settings: readonly Setting[] = []): Git {
    const all = [...this.settings, ...settings];
    return new Git(this.directory, { ...this.variables, ...variables }, all, this.purpose);
  }

  /** Git's output without its final newline. */
  async text(...args: string[]): Promise<string> {
    return (await this.run(args)).stdout.toString().replace(/\n$/, "");
  }

  /** The same, or "" where git says no by exiting with 1. */
  async lookUp(...args: string[]): Promise<string> {
    return (await this.run(args, { allow: [1] })).stdout.toString().replace(/\n$/, "");
  }

  /** The fields of output in which each ends with a NUL. */
  async fields(...args: string[]): Promise<string[]> {
    return (await this.text(...args)).split("\0").slice(0, -1);
  }

  async run(args: readonly string[], { input, allow = [], cutAtBytes }: RunOptions = {}): Promise<Result> {
    if (!existsSync(this.directory))
      throw refusal(ErrorReason.DIRECTORY_NOT_FOUND, `the directory ${this.directory} does not exist`);
    const env = this.environment();
    const tooLong = new AbortController();
    let result!: Result;
    let complaint = "";
    let bytes = 0;
    await simpleGit({
      baseDir: this.directory,
      binary: this.purpose === "files" ? ["nice", "git"] : "git",
      allowEnvironment: Object.keys(env),
      allowConfig: ["*"],
      abort: tooLong.signal,
      timeout: { block: this.purpose === "changes" ? SILENCE_MS : READING_SILENCE_MS },
      completion: { onClose: true, onExit: PIPE_GRACE_MS },
      input: () => input,
      // The only place where simple-git shows the exit code and the bytes.
      errors: (error, { exitCode, stdOut, stdErr }) => {
        result = { code: exitCode ?? -1, stdout: Buffer.concat(stdOut), cut: tooLong.signal.aborted };
        complaint = Buffer.concat(stdErr).toString().trim() || (error instanceof Error ? error.message : "");
        return undefined;
      },
    })
      .env(env)
      .outputHandler((_command, stdout) =>
        stdout.on("data", (chunk: Buffer) => {
          bytes += chunk.length;
          if (bytes > (cutAtBytes ?? MAX_OUTPUT_BYTES)) tooLong.abort();
        }),
      )
      .raw([...args]);
    if (result.cut && cutAtBytes === undefined)
      throw refusal(ErrorReason.LIMIT_EXCEEDED, `git ${args[0]} printed over ${MAX_OUTPUT_BYTES / MIB} MiB`);
    if (result.cut || result.code === 0 || allow.includes(result.code)) return result;
    throw refusal(ErrorReason.GIT_FAILED, explain(args, result.code, complaint));
  }

  /** Settings go in variables, since `-c` cannot carry a key with "=" in it. */
  private environment(): Variables {
    const env: Variables = { ...this.variables, GIT_CONFIG_COUNT: String(this.settings.length) };
    for (const [index, [key, value]] of this.settings.entries()) {
      env[`GIT_CONFIG_KEY_${index}`] = key;
      env[`GIT_CONFIG_VALUE_${index}`] = value;
    }
    return env;
  }
}

/** The settings that switch off the command that a key of Git's configuration may lead to. */
function antidotes(scope: string, key: string): Setting[] {
  // From Git 2.54, hooks can be configured, and core.hooksPath has no effect on those.
  const hook = /^hook\.(.*)\.event$/s.exec(key)?.[1];
  if (hook !== undefined) return [[`hook.${hook}.enabled`, "false"]];
  // Git LFS, which users define globally, runs the commands under lfs.extension.
  const filter = key.startsWith("lfs.extension.") ? "lfs" : /^filter\.(.*)\.\w+$/s.exec(key)?.[1];
  if (filter === undefined || !["local", "worktree"].includes(scope)) return [];
  return ["clean", "smudge", "process", "required"].map((step) => [`filter.${filter}.${step}`, ""]);
}

/** Git exits with 129 on an option that it does not know. */
function explain([command]: readonly string[], code: number, complaint: string): string {
  if (/^Error: spawn \w+ ENOENT/.test(complaint)) return "git is not on the PATH. Install Git 2.38 or later";
  if (code === 129)
    return `git ${command} failed: ${complaint.split("\n")[0]}. Troupe needs Git 2.38 or later`;
  const words = complaint.replace(/^(fatal|error): /gm, "").slice(-MAX_COMPLAINT_CHARS);
  return `git ${command} failed: ${words || `exit code ${code}`}`;
}
