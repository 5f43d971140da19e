// The ways into the history panel and the replay, which are loaded on first use.
import type { Record as LedgerRecord } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { createStore, type Store } from "../store.js";
import type { Tab } from "../tabs/tab.js";
import type { Workspace } from "../tabs/workspace.js";
import type { Command } from "../ui/commands.js";
import { panels } from "../ui/panels.js";
import { copyOutput, runAgain } from "./actions.js";
import { marksOf } from "./command-marks.js";

/** The session to replay, and where to start. */
export const replayed: Store<{ sessionId: string; offset: bigint }> = createStore({
  sessionId: "",
  offset: 0n,
});

export function openReplay(sessionId: string, offset: bigint = 0n): void {
  replayed.update({ sessionId, offset });
  panels.update({ dialog: "replay" });
}

export function toggleHistory(tab: Tab): void {
  const open = panels.get().history?.tab === tab;
  panels.update({ history: open ? undefined : { tab } });
  if (open) tab.focus();
}

function onSession(run: (tab: Tab, workspace: Workspace) => void): Command["run"] {
  return (workspace) => {
    const { active } = workspace.layout.get();
    if (active?.sessionId) run(active, workspace);
  };
}

/** On the command that is picked, or else the last. */
function onCommand(act: (workspace: Workspace, tab: Tab, record: LedgerRecord) => unknown): Command["run"] {
  return onSession((tab, workspace) => {
    const record = marksOf(tab)?.subject();
    if (record) act(workspace, tab, record);
    else workspace.say({ text: "This terminal shows no command." });
  });
}

export const HISTORY_COMMANDS = {
  history: { title: "Show or hide the history", shortcut: { types: "h" }, run: onSession(toggleHistory) },
  previousCommand: {
    title: "Previous command",
    shortcut: { types: ",<", code: "Comma" },
    run: onSession((tab) => marksOf(tab)?.jump(-1)),
  },
  nextCommand: {
    title: "Next command",
    shortcut: { types: ".>", code: "Period" },
    run: onSession((tab) => marksOf(tab)?.jump(1)),
  },
  copyOutput: { title: "Copy the command's output", run: onCommand(copyOutput) },
  runAgain: { title: "Run the command again", writes: true, run: onCommand(runAgain) },
  replay: { title: "Replay this session", run: onSession((tab) => openReplay(tab.sessionId)) },
} satisfies Record<string, Command>;
