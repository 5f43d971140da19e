// Decides, from who reads a line, what a clear command erases and which typed line may be kept.
import type { AgentInput } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { ClearScope, type Mark, MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { CLEAR_COMMANDS, InputTracker } from "./input-tracker.js";

/** An Enter that the host must act on before it writes it. */
export interface WatchedEnter {
  /** The index of the Enter byte. */
  readonly at: number;
  /** UNSPECIFIED if nothing is erased. */
  readonly clear: ClearScope;
  /** An agent's line. It may be a password, so it is kept only if `shownAsTyped` holds. */
  readonly typed?: string;
}

export interface LineWatch {
  /**
   * Takes the shell's next mark, and returns what to erase before the output
   * that follows it. That is how a clear command takes effect when only the
   * shell could know it: one that was typed ahead, completed or recalled.
   */
  mark(mark: Mark): ClearScope;
  /** Takes a client's input, just before it is written. */
  input(data: Uint8Array, screen: { alternate: boolean }): WatchedEnter[];
}

const CTRL_C: number = 0x03;

/** `tracker` is an agent's, for an owner who also reads and resets it. */
export function createLineWatch(options: {
  integrated: boolean;
  agent: AgentInput | undefined;
  tracker?: InputTracker;
}): LineWatch {
  if (options.agent)
    return watchAgent(options.agent.clear, options.tracker ?? new InputTracker({ agent: true }));
  if (options.integrated) return watchShell();
  return { mark: () => ClearScope.UNSPECIFIED, input: () => [] };
}

function watchShell(): LineWatch {
  const tracker = new InputTracker();
  /** "cleared" is "busy" after a line whose clear has been made already. */
  let state: "prompt" | "busy" | "cleared" = "busy";
  /** Whether the prompt may hold text that the tracker did not see typed there. */
  let typedAhead = false;

  return {
    mark({ kind, command }: Mark): ClearScope {
      if (kind === MarkKind.COMMAND && state !== "prompt") {
        state = "prompt";
        tracker.reset();
      }
      if (kind !== MarkKind.OUTPUT) return ClearScope.UNSPECIFIED;
      const clears = state !== "cleared" && CLEAR_COMMANDS.has(command.trim());
      // A key other than Enter ran the line, and such keys can fill the next one.
      if (state === "prompt") typedAhead = true;
      state = "busy";
      return clears ? ClearScope.ALL : ClearScope.UNSPECIFIED;
    },

    input(data: Uint8Array): WatchedEnter[] {
      if (data.length === 0) return [];
      if (state !== "prompt") {
        // These keys, a password perhaps, are not looked at. Ctrl+C discards any that were not read.
        typedAhead = data.at(-1) !== CTRL_C;
        return [];
      }
      // Only the first line is known to be the prompt's: what it starts may read the rest.
      const [line] = tracker.process(data);
      if (!line) return [];
      const clears = line.isClear && !typedAhead;
      state = clears ? "cleared" : "busy";
      typedAhead = line.at < data.length - 1;
      return clears ? [{ at: line.at, clear: ClearScope.ALL }] : [];
    },
  };
}

function watchAgent(policy: ClearScope, tracker: InputTracker): LineWatch {
  return {
    mark: () => ClearScope.UNSPECIFIED,
    input(data: Uint8Array, screen: { alternate: boolean }): WatchedEnter[] {
      // An agent that draws on the normal buffer has left it only to run an editor or a pager.
      const scope = policy === ClearScope.ALL && screen.alternate ? ClearScope.UNSPECIFIED : policy;
      const lines = tracker.process(data).filter((line) => line.command !== undefined);
      return lines
        .filter((line, index) => line.isClear || index === lines.length - 1)
        .map(({ at, command, isClear }) => ({
          at,
          clear: isClear ? scope : ClearScope.UNSPECIFIED,
          typed: command,
        }));
    },
  };
}
