// Starts bash, zsh and fish so that they load a script of shell/ beside the user's own files.
// Each script removes the TROUPE_BOOT_ variables before any of the user's code runs.
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Variables } from "../variables.js";

export interface ShellStart {
  readonly file: string;
  readonly args: readonly string[];
  readonly env: Variables;
}

export interface ShellPlaces {
  /** The folder of the scripts. */
  readonly scripts: string;
  /** A private folder. */
  readonly state: string;
}

/** What a shell's script is told. */
interface Boot {
  readonly secret: string;
  /** The private file from which it takes a tool's command line. */
  readonly inbox: string;
  readonly scripts: string;
}

/** Returns nothing unless it knows that the arguments leave the shell interactive. */
type Integration = (start: ShellStart, boot: Boot) => { args: string[]; env: Variables } | undefined;

function bash({ file, args, env }: ShellStart, { secret, inbox, scripts }: Boot): ReturnType<Integration> {
  const long: string[] = [];
  const short: string[] = [];
  const asked = new Set<string>();
  let rcfile: string | undefined;
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as string;
    if (/^--(login|norc|noprofile)$/.test(arg)) asked.add(arg);
    else if (/^--(rcfile|init-file)$/.test(arg) && at + 1 < args.length) rcfile = args[++at];
    else if (/^--(noediting|verbose)$/.test(arg)) long.push(arg);
    else if (/^[-+][oO]$/.test(arg) && /^(?!posix)\w+$/.test(args[at + 1] ?? "")) {
      short.push(arg, args[++at] as string);
    } else if (/^[-+][abefhiklmsuvxBCEHPT]+$/.test(arg)) {
      if (arg.includes("l")) asked.add("--login");
      if (!/^.l+$/.test(arg)) short.push(arg.replaceAll("l", ""));
    } else return undefined;
  }

  const login = asked.has("--login");
  const skipped = asked.has(login ? "--noprofile" : "--norc");
  const script = join(scripts, "troupe.bash");
  const boot: Variables = {
    TROUPE_BOOT_SECRET: secret,
    TROUPE_BOOT_INBOX: inbox,
    TROUPE_BOOT_READ: skipped ? "nothing" : login ? "profile" : "rc",
    ...(rcfile === undefined ? {} : { TROUPE_BOOT_RCFILE: rcfile }),
  };
  // Apple's bash ignores ENV, so there a login shell is an ordinary one that reads the profile.
  if ((!login && !skipped) || (process.platform === "darwin" && file === "/bin/bash")) {
    return { args: [...long, "--rcfile", script, ...short], env: boot };
  }
  // These shells ignore --rcfile. In POSIX mode they read ENV and nothing else; the script leaves that mode.
  return {
    args: [...long, "--posix", ...(login ? ["--login"] : []), ...short],
    env: {
      ...boot,
      ENV: "$TROUPE_BOOT_SCRIPT",
      TROUPE_BOOT_SCRIPT: script,
      ...(env.ENV === undefined ? {} : { TROUPE_BOOT_ENV: env.ENV }),
      ...(env.HISTFILE === undefined ? { TROUPE_BOOT_HISTFILE: "default" } : {}),
    },
  };
}

function zsh({ args, env }: ShellStart, { secret, inbox, scripts }: Boot): ReturnType<Integration> {
  const known = /^(-[defilsuvx]+|[-+]o|--(login|interactive|no-?rcs|no-?global-?rcs))$/;
  // These options, given by name, decide whether zsh reads the script at all.
  const isOption = (arg: string, at: number): boolean =>
    /^[-+]o$/.test(args[at - 1] ?? "") && !/rcs|privileged/i.test(arg);
  if (!args.every((arg, at) => known.test(arg) || isOption(arg, at))) return undefined;
  // With -f zsh would skip the script too, so the script sets that option itself.
  const kept = args
    .map((arg) => (/^-\w+$/.test(arg) ? arg.replaceAll("f", "") : arg))
    .filter((arg) => !/^(-|--no-?rcs)$/.test(arg));
  return {
    args: kept,
    env: {
      ZDOTDIR: join(scripts, "zsh"),
      TROUPE_BOOT_SECRET: secret,
      TROUPE_BOOT_INBOX: inbox,
      TROUPE_BOOT_READ: kept.join() === args.join() ? "rc" : "nothing",
      ...(env.ZDOTDIR === undefined ? {} : { TROUPE_BOOT_ZDOTDIR: env.ZDOTDIR }),
    },
  };
}

function fish({ args }: ShellStart, { secret, inbox, scripts }: Boot): ReturnType<Integration> {
  const known = /^(-[ilNP]+|--(interactive|login|no-config|private|(init-command|features)=.*))$/s;
  const takesValue = /^(-[Cf]|--init-command|--features)$/;
  if (
    !args.every((arg, at) => known.test(arg) || takesValue.test(arg) || takesValue.test(args[at - 1] ?? ""))
  ) {
    return undefined;
  }
  // fish runs the user's files first, and what they start would inherit a variable. The script deletes this file.
  writeFileSync(inbox, `${secret}\n`, { mode: 0o600 });
  const quote = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
  const load = `source ${quote(join(scripts, "troupe.fish"))} ${quote(inbox)}`;
  return { args: [...args, "--init-command", load], env: {} };
}

const INTEGRATIONS: ReadonlyMap<string, Integration> = new Map(Object.entries({ bash, zsh, fish }));

function integrationOf(file: string): Integration | undefined {
  return INTEGRATIONS.get(basename(file).replace(/-?[\d.]+$/, ""));
}

export function hasIntegration(file: string): boolean {
  return integrationOf(file) !== undefined;
}

/** Adds marks to an interactive bash, zsh or fish. Anything else starts as asked, with no secret. */
export function integrateShell(
  start: ShellStart,
  places: ShellPlaces,
): ShellStart & { markSecret: string; inbox: string } {
  const secret = randomBytes(12).toString("base64url");
  const inbox = join(places.state, "handover", randomBytes(8).toString("hex"));
  const integration = integrationOf(start.file);
  if (integration) mkdirSync(dirname(inbox), { recursive: true, mode: 0o700 });
  const added = integration?.(start, { secret, inbox, scripts: places.scripts });
  if (!added) return { ...start, markSecret: "", inbox: "" };
  return {
    file: start.file,
    args: added.args,
    env: { ...start.env, ...added.env },
    markSecret: secret,
    inbox,
  };
}
