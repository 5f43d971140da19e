import type { Variables } from "../variables.js";
import { SYSTEM_PATH } from "./login-environment.js";

/** Variables that describe where the caller ran, and would mislead a program in a new terminal. */
const INHERITED_BY_MISTAKE: RegExp = new RegExp(
  `^(?:${[
    // An agent that finds these takes itself for another agent's child.
    "CLAUDECODE|CLAUDE_CODE_(?:ENTRYPOINT|SSE_PORT|SESSION_ID)",
    "CODEX_(?:SANDBOX|SANDBOX_NETWORK_DISABLED|THREAD_ID)|GEMINI_CLI|GEMINI_CLI_IDE_.*",
    // Multiplexers.
    "TMUX|TMUX_PANE|STY|WINDOW|ZELLIJ|ZELLIJ_(?:SESSION_NAME|PANE_ID)",
    // Other terminals, whose features programs would try to use.
    "COLUMNS|LINES|TERMCAP|COLORFGBG|TERM_PROGRAM|TERM_PROGRAM_VERSION|TERM_SESSION_ID|TERM_FEATURES",
    "TERMINAL_EMULATOR|LC_TERMINAL|LC_TERMINAL_VERSION|WINDOWID|VTE_VERSION|XTERM_VERSION|INSIDE_EMACS",
    "(?:ITERM|KITTY|WEZTERM|ALACRITTY|GHOSTTY|KONSOLE|GNOME_TERMINAL|TILIX|TERMINATOR)_.*",
    "WT_SESSION|WT_PROFILE_ID|VSCODE_(?:INJECTION|NONCE|SHELL_INTEGRATION)|NVIM|VIM_TERMINAL|GPG_TTY",
    // The caller's shell.
    "_|OLDPWD|SHLVL",
    // Troupe's own credential, and the daemon that it is for.
    "TROUPE_TOKEN|TROUPE_URL|TROUPE_HOME|TROUPE_BOOT_.*",
  ].join("|")})$`,
);

/** The UTF-8 locale that each system is sure to have. */
const UTF8_LOCALE: string = process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8";

export interface SessionFacts {
  readonly sessionId: string;
  readonly cwd: string;
  /** The daemon's TROUPE_HOME, if it has one, so that `troupe` in the session reaches the same daemon. */
  readonly troupeHome: string | undefined;
}

/** A session's variables. `extra` was asked for by name, so nothing is removed from it. */
export function sessionEnvironment(base: Variables, extra: Variables, facts: SessionFacts): Variables {
  const env: Variables = {
    PATH: SYSTEM_PATH,
    ...Object.fromEntries(Object.entries(base).filter(([name]) => !INHERITED_BY_MISTAKE.test(name))),
    TERM: "xterm-256color",
    COLORTERM: "truecolor",
    ...(facts.troupeHome ? { TROUPE_HOME: facts.troupeHome } : {}),
    ...extra,
    PWD: facts.cwd,
    TROUPE_SESSION: facts.sessionId,
  };
  if (!env.LC_ALL && !env.LC_CTYPE && !env.LANG) env.LANG = UTF8_LOCALE;
  return env;
}
