import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { ClearScope } from "../../proto/gen/troupe/v1/event_pb.js";
import { Profile } from "../../proto/gen/troupe/v1/session_pb.js";
import type { Config, ProviderConfig } from "../config.js";

/** All that differs between agents. In a list of arguments, {} stands for the value that it carries. */
export interface Provider {
  readonly name: string;
  readonly command: string;
  /** The user's arguments, which come first, so that the command can be a wrapper such as npx. */
  readonly args: readonly string[];
  /** Arguments without which it does not behave in a session. */
  readonly requiredArgs: readonly string[];
  /** These carry a first prompt. Absent if the prompt must be pasted. */
  readonly promptArgs?: readonly string[];
  /** These carry standing instructions, given as a JSON string if `quoted`. Absent if they must lead the prompt. */
  readonly role?: { readonly args: readonly string[]; readonly quoted?: boolean };
  /** These select its planning or read-only mode. */
  readonly planArgs?: readonly string[];
  /** These give a new conversation an id of our choosing. */
  readonly conversationArgs?: readonly string[];
  /** These resume the conversation with that id or, without {}, the directory's latest. */
  readonly resumeArgs?: readonly string[];
  /** With one of these among the user's arguments, the user has chosen the conversation. */
  readonly conversationFlags?: readonly string[];
  /** The folders of its skills, under the user's home and under a project. */
  readonly skillFolders?: readonly string[];
  /** What stands before a skill's name in a prompt. */
  readonly skillSign: string;
  /** Whether it runs a skill only from a prompt that was typed. */
  readonly pasteSkill?: boolean;
  readonly clear: ClearScope;
  /** How long after a paste it would take Enter as part of that paste. */
  readonly enterDelayMs: number;
  /** Whether it is known to signal its state, so that its silence means that it is not ready. */
  readonly signals: boolean;
  /** How its title starts in each state, if it signals that way. */
  readonly titles?: ProviderConfig["titles"];
  /** Patterns for its screen, as AgentInput describes them. */
  readonly screen?: {
    readonly dialog?: string;
    readonly emptyBox: string;
    readonly brokenLine?: string;
    readonly pastePlaceholder: string;
  };
  /** The command that installs it. */
  readonly install?: string;
}

export const DEFAULT_PROVIDER: string = "claude";

/** Gemini fails with a gap of 20 ms and works with 60; this leaves room for a busy machine. */
const CAUTIOUS_ENTER_DELAY_MS: number = 100;
const PASTE_PLACEHOLDER: string = String.raw`\[(?:Pasted|Image)`;

// These three repaint only the cells that they changed, so erasing their viewport would destroy their prompt.
const BUILT_IN: readonly Provider[] = [
  {
    ...plainProvider("claude"),
    promptArgs: ["--", "{}"],
    role: { args: ["--append-system-prompt", "{}"] },
    planArgs: ["--permission-mode", "plan"],
    conversationArgs: ["--session-id", "{}"],
    resumeArgs: ["--resume", "{}"],
    conversationFlags: ["--session-id", "--resume", "-r", "--continue", "-c", "--from-pr"],
    skillFolders: [".claude/skills"],
    clear: ClearScope.SCROLLBACK,
    enterDelayMs: 0,
    signals: true,
    screen: { emptyBox: String.raw`─\n❯\s*\n─`, pastePlaceholder: PASTE_PLACEHOLDER },
    install: "npm install -g @anthropic-ai/claude-code",
  },
  {
    ...plainProvider("codex"),
    // Otherwise it leaves a server that outlives the session.
    requiredArgs: ["--no-daemon"],
    promptArgs: ["--", "{}"],
    role: { args: ["-c", "developer_instructions={}"], quoted: true },
    planArgs: ["-s", "read-only"],
    resumeArgs: ["resume", "--last"],
    conversationFlags: ["resume", "fork"],
    skillFolders: [".agents/skills", ".codex/skills"],
    skillSign: "$",
    clear: ClearScope.SCROLLBACK,
    enterDelayMs: 0,
    signals: true,
    screen: { emptyBox: String.raw`\n›\sAsk Codex to do anything\n`, pastePlaceholder: PASTE_PLACEHOLDER },
    install: "npm install -g @openai/codex",
  },
  {
    ...plainProvider("gemini"),
    promptArgs: ["--prompt-interactive={}"],
    planArgs: ["--approval-mode", "plan"],
    conversationArgs: ["--session-id", "{}"],
    resumeArgs: ["--resume", "{}"],
    conversationFlags: ["--session-id", "--resume", "-r"],
    skillFolders: [".agents/skills", ".gemini/skills"],
    pasteSkill: true,
    clear: ClearScope.SCROLLBACK,
    signals: true,
    titles: { idle: ["◇"], working: ["✦", "⏲"], blocked: ["✋"] },
    screen: {
      // A box with a list of choices, below which nothing is written. One that was answered has text after it.
      dialog: String.raw`\n *│ +● [^\n]*\n(?: *│[^\n]*\n)* *╰─+╯\s*$`,
      emptyBox: "[>*] +Type your message or @path/to/file",
      // It takes Enter for a line break until it has redrawn after a paste, however long that takes.
      brokenLine: String.raw`\n\n▀{20,}\n[^▄▀]*$`,
      pastePlaceholder: PASTE_PLACEHOLDER,
    },
    install: "npm install -g @google/gemini-cli",
  },
];

const CLEAR_SCOPES: Record<NonNullable<ProviderConfig["clear"]>, ClearScope> = {
  all: ClearScope.ALL,
  scrollback: ClearScope.SCROLLBACK,
  none: ClearScope.UNSPECIFIED,
};

/** What is assumed of an agent of which only the name is known. */
export function plainProvider(name: string): Provider {
  return {
    name,
    command: name,
    args: [],
    requiredArgs: [],
    skillSign: "/",
    clear: ClearScope.ALL,
    enterDelayMs: CAUTIOUS_ENTER_DELAY_MS,
    signals: false,
  };
}

/** The built-in rows, with the user's rows laid over them. */
export function providerTable(config: Config): ReadonlyMap<string, Provider> {
  const table = new Map(BUILT_IN.map((row) => [row.name, row]));
  for (const [name, { clear, ...row }] of config.providers) {
    const given = Object.fromEntries(Object.entries(row).filter(([, value]) => value !== undefined));
    table.set(name, {
      ...(table.get(name) ?? plainProvider(name)),
      ...(row.titles && { signals: true }),
      ...given,
      ...(clear && { clear: CLEAR_SCOPES[clear] }),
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

export function profilesOf({ planArgs, skillFolders }: Provider): Profile[] {
  return [
    Profile.AGENT,
    ...(planArgs ? [Profile.PLANNING] : []),
    Profile.GOAL,
    Profile.WORKTREE_AGENT,
    ...(skillFolders?.length ? [Profile.SKILL] : []),
  ];
}

/** Puts a value in place of {} in a row's arguments. */
export function fillArgs(template: readonly string[], value: string): string[] {
  return template.map((arg) => arg.replace("{}", () => value));
}
