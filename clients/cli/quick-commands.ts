export type QuickCommand = "ls" | "show" | "screen" | "send" | "keys" | "wait";

/** Those that scripts and agents call in loops. They have a build of their own, which holds no other. */
export const QUICK_COMMANDS: readonly QuickCommand[] = ["ls", "show", "screen", "send", "keys", "wait"];
