import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parse, TomlError } from "smol-toml";
import { z } from "zod";
import { refusal } from "../proto/errors.js";
import { ErrorReason } from "../proto/gen/troupe/v1/errors_pb.js";

/** A user's row of the provider table. What it leaves out comes from the built-in row of that name. */
export interface ProviderConfig {
  readonly command?: string;
  readonly args?: readonly string[];
  readonly clear?: "all" | "scrollback" | "none";
  readonly promptArgs?: readonly string[];
  readonly planArgs?: readonly string[];
  readonly resumeArgs?: readonly string[];
  readonly skillFolders?: readonly string[];
  readonly signals?: boolean;
  readonly titles?: Readonly<Record<"idle" | "working" | "blocked", readonly string[]>>;
  readonly install?: string;
}

export interface ServerConfig {
  readonly port?: number;
  readonly host?: string;
  readonly publicHosts: readonly string[];
  readonly insecureHttp: boolean;
  /** Absolute. Given together with tlsKey or not at all. */
  readonly tlsCert?: string;
  readonly tlsKey?: string;
}

export interface Config {
  /** The shell and its arguments. */
  readonly shell?: readonly string[];
  readonly providers: ReadonlyMap<string, ProviderConfig>;
  readonly server: ServerConfig;
  readonly journal: {
    readonly sessionMb: number;
    readonly totalMb: number;
    readonly endedDays: number;
    readonly ledgerDays: number;
  };
}

const DEFAULT_SESSION_MB: number = 512;
const DEFAULT_TOTAL_MB: number = 20 * 1024;
const DEFAULT_ENDED_DAYS: number = 30;
const DEFAULT_LEDGER_DAYS: number = 365;
/** Retention drops whole segments, and needs one to drop and one to keep. */
const MIN_SESSION_MB: number = 2;

/** The schema of a file in `folder`, against which its relative paths are resolved. */
function schema(folder: string): z.ZodType<Config> {
  const text = z.string("must be text in quotes").regex(/^[^\0]*$/, "must not hold a NUL character");
  const name = text.min(1, "must not be empty");
  const locate = (path: string): string =>
    path.startsWith("~/") ? join(homedir(), path.slice(2)) : resolve(folder, path);
  const program = name.transform((value) => (value.includes("/") ? locate(value) : value));
  const list = (item: z.ZodString): z.ZodArray<z.ZodString> =>
    z.array(item, 'must be a list, such as ["a", "b"]');
  const whole = (min: number, max: number): z.ZodNumber => {
    const rule = `must be a whole number from ${min} to ${max}`;
    return z
      .int({ error: ({ input }) => (typeof input === "string" ? `${rule}, without quotes` : rule) })
      .min(min, rule)
      .max(max, rule);
  };
  const table = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> =>
    z.strictObject(shape, {
      error: ({ code }) =>
        code === "unrecognized_keys"
          ? `is not a setting. The settings here are ${Object.keys(shape).join(", ")}`
          : "must be a table",
    });

  const provider = table({
    command: program.optional(),
    args: list(text).optional(),
    clear: z.enum(["all", "scrollback", "none"], 'must be "all", "scrollback" or "none"').optional(),
    prompt_args: list(text)
      .refine((args) => args.some((arg) => arg.includes("{}")), "must hold {} where the prompt goes")
      .optional(),
    plan_args: list(text).min(1, "must not be empty").optional(),
    resume_args: list(text).min(1, "must not be empty").optional(),
    skill_folders: list(name).optional(),
    signals: z.boolean("must be true or false").optional(),
    titles: table({
      idle: list(name).default([]),
      working: list(name).default([]),
      blocked: list(name).default([]),
    }).optional(),
    install: name.optional(),
  }).transform(({ prompt_args, plan_args, resume_args, skill_folders, ...same }) => ({
    ...same,
    promptArgs: prompt_args,
    planArgs: plan_args,
    resumeArgs: resume_args,
    skillFolders: skill_folders,
  }));
  const server = table({
    port: whole(0, 65_535).optional(),
    host: name.optional(),
    public_hosts: list(name).default([]),
    insecure_http: z.boolean("must be true or false").default(false),
    tls_cert: name.transform(locate).optional(),
    tls_key: name.transform(locate).optional(),
  })
    .refine((given) => !given.tls_cert || given.tls_key, { path: ["tls_cert"], error: "needs tls_key too" })
    .refine((given) => !given.tls_key || given.tls_cert, { path: ["tls_key"], error: "needs tls_cert too" });
  return table({
    shell: z
      .union(
        [program.transform((file) => [file]), z.tuple([program], text)],
        'must be a program, such as "zsh", or a list, such as ["zsh", "-l"]',
      )
      .optional(),
    providers: z.record(z.string(), provider, "must be a table").default({}),
    server: server.prefault({}),
    journal: table({
      session_mb: whole(MIN_SESSION_MB, 2 ** 30).default(DEFAULT_SESSION_MB),
      total_mb: whole(MIN_SESSION_MB, 2 ** 30).default(DEFAULT_TOTAL_MB),
      ended_days: whole(1, 36_500).default(DEFAULT_ENDED_DAYS),
      ledger_days: whole(1, 36_500).default(DEFAULT_LEDGER_DAYS),
    }).prefault({}),
  }).transform(({ shell, providers, server, journal }) => ({
    shell,
    providers: new Map(Object.entries(providers)),
    server: {
      port: server.port,
      host: server.host,
      publicHosts: server.public_hosts,
      insecureHttp: server.insecure_http,
      tlsCert: server.tls_cert,
      tlsKey: server.tls_key,
    },
    journal: {
      sessionMb: journal.session_mb,
      totalMb: journal.total_mb,
      endedDays: journal.ended_days,
      ledgerDays: journal.ledger_days,
    },
  }));
}

/** Building a schema takes milliseconds, which every launch would pay. */
const schemas: Map<string, z.ZodType<Config>> = new Map();

/** Reads config.toml. A missing file gives the defaults; a faulty one is refused with the fault's place. */
export function readConfig(file: string): Config {
  const fault = (place: string, cause: string): Error =>
    refusal(ErrorReason.INVALID_CONFIG, `${file}${place}: ${cause}.`);
  let source = "";
  let document: unknown = {};
  try {
    source = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
    document = parse(source);
  } catch (error) {
    if (error instanceof TomlError) {
      throw fault(
        `:${error.line}`,
        `${error.message.split("\n")[0]}, at column ${error.column}${oddityAt(source, error)}`,
      );
    }
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") throw fault("", "is not UTF-8. Save it as UTF-8");
    if (code !== "ENOENT") throw fault("", message);
  }

  const rules = schemas.get(file) ?? schema(dirname(file));
  schemas.set(file, rules);
  const result = rules.safeParse(document);
  if (result.success) return result.data;
  const [issue] = result.error.issues as [z.core.$ZodIssue];
  const path = [...issue.path, ...(issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [])];
  const keys = path.filter((key) => typeof key === "string");
  throw fault(`:${lineOf(source, keys)}`, `${keys.join(".")} ${issue.message}`);
}

/** A no-break space or a curly quote looks right in an editor, so it is named by its code. */
function oddityAt(source: string, { line, column }: TomlError): string {
  const code = source.split(/\r?\n/)[line - 1]?.codePointAt(column - 1);
  if (code === undefined || /[\t -~]/.test(String.fromCodePoint(code))) return "";
  return `, which holds the character U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** The parser keeps no positions, so this finds the last line that names the key and has no such key above it. */
function lineOf(source: string, keys: readonly string[]): number {
  const lines = source.split(/(?<=\n)/);
  const absentAbove = (index: number): boolean => {
    try {
      const above: unknown = parse(lines.slice(0, index).join(""));
      return keys.reduce((value, key) => (value as Record<string, unknown>)?.[key], above) === undefined;
    } catch {
      // The cut fell inside a value of several lines.
      return false;
    }
  };
  const index = lines.findLastIndex((line, at) => line.includes(keys.at(-1) ?? "") && absentAbove(at));
  return 1 + (index >= 0 ? index : lines.findLastIndex((_, at) => absentAbove(at)));
}
