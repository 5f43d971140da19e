import type { Client } from "@connectrpc/connect";
import { useCallback, useRef, useState } from "react";
import { WorktreeService } from "../../proto/gen/troupe/v1/worktree_pb.js";
import type { Workspace } from "../tabs/workspace.js";

type WorktreeClient = Client<typeof WorktreeService>;

export interface Call<T> {
  /** The last answer that came. */
  readonly value?: T;
  /** Why the latest call failed. */
  readonly error?: unknown;
  readonly busy: boolean;
  /** Resolves to undefined if the call fails. Only the latest call's outcome is kept. */
  run(ask: (client: WorktreeClient) => Promise<T>): Promise<T | undefined>;
}

/** The state of a call that a component makes. `run` is the same function for the component's life. */
export function useCall<T>(workspace: Workspace): Call<T> {
  const [state, setState] = useState<Omit<Call<T>, "run">>({ busy: false });
  const latest = useRef(0);
  const run = useCallback(
    async (ask: (client: WorktreeClient) => Promise<T>) => {
      const turn = ++latest.current;
      setState(({ value }) => ({ value, busy: true }));
      try {
        const value = await ask(workspace.services.connection.client(WorktreeService));
        if (turn === latest.current) setState({ value, busy: false });
        return value;
      } catch (error) {
        if (turn === latest.current) setState(({ value }) => ({ value, error, busy: false }));
        return undefined;
      }
    },
    [workspace],
  );
  return { ...state, run };
}
