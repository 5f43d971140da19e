import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { ClearScope } from "../../proto/gen/troupe/v1/event_pb.js";
import type { Config, ProviderConfig } from "../config.js";

/** All that differs between agents. */
export interface Provider {
  readonly command: string;
  /** The user's arguments, which come first, so that the command can be a wrapper such as npx. */
  readonly args: readonly string[];
  /** Arguments without which it does not behave in a session. */
  readonly requiredArgs: readonly string[];
  /** The arguments that carry a first prompt, with {} in its place. Absent if the prompt must be pasted. */
  readonly promptArgs?: readonly string[];
  readonly clear: ClearScope;
  /** How long after a paste it would take Enter as part of that paste. */
  readonly enterDelayMs: number;
  /** The command that installs it. */
  readonly install?: string;
}

export const DEFAULT_PROVIDER: string = "claude";

/** Gemini fails with a gap of 20 ms and works with 60; this leaves room for a busy machine. */
const CAUTIOUS_ENTER_DELAY_MS: number = 100;

// These three repaint only the cells that they changed, so erasing their viewport would destroy their prompt.
const BUILT_IN: ReadonlyMap<string, Provider> = new Map(
  Object.entries({
    claude: {
      command: "claude",
      args: [],
      requiredArgs: [],
      promptArgs: ["--", "{}"],
      clear: ClearScope.SCROLLBACK,
      enterDelayMs: 0,
      install: "npm install -g @anthropic-ai/claude-code",
    },
    codex: {
      command: "codex",
      args: [],
      // Otherwise it leaves a server that outlives the session.
      requiredArgs: ["--no-daemon"],
      promptArgs: ["--", "{}"],
      clear: ClearScope.SCROLLBACK,
      enterDelayMs: 0,
      install: "npm install -g @openai/codex",
    },
    gemini: {
      command: "gemini",
      args: [],
      requiredArgs: [],
      promptArgs: ["--prompt-interactive={}"],
      clear: ClearScope.SCROLLBACK,
      enterDelayMs: CAUTIOUS_ENTER_DELAY_MS,
      install: "npm install -g @google/gemini-cli",
    },
  }),
);

const CLEAR_SCOPES: Record<NonNullable<ProviderConfig["clear"]>, ClearScope> = {
  all: ClearScope.ALL,
  scrollback: ClearScope.SCROLLBACK,
  none: ClearScope.UNSPECIFIED,
};

/** What is assumed of an agent of which only the command is known. */
export function plainProvider(command: string): Provider {
  return {
    command,
    args: [],
    requiredArgs: [],
    clear: ClearScope.ALL,
    enterDelayMs: CAUTIOUS_ENTER_DELAY_MS,
  };
}

/** The built-in rows, with the user's rows laid over them. */
export function providerTable(config: Config): ReadonlyMap<string, Provider> {
  const table = new Map(BUILT_IN);
  for (const [name, row] of config.providers) {
    const base = table.get(name) ?? plainProvider(name);
    table.set(name, {
      ...base,
      command: row.command ?? base.command,
      args: row.args ?? base.args,
      clear: row.clear ? CLEAR_SCOPES[row.clear] : base.clear,
    });
  }
  return table;
}

export function findProvider(config: Config, name: string): Provider {
  const table = providerTable(config);
  const provider = table.get(name);
  if (provider) return provider;
  throw refusal(
    ErrorReason.PROVIDER_NOT_FOUND,
    `No provider is named ${JSON.stringify(name)}. There are ${[...table.keys()].join(", ")}; config.toml can add more.`,
  );
}

/** Puts a value in place of {} in a row's arguments. */
export function fillArgs(template: readonly string[], value: string): string[] {
  return template.map((arg) => arg.replace("{}", () => value));
}
