import { createClient } from "@connectrpc/connect";
import { useEffect } from "react";
import { type WatchWorktreesResponse, WorktreeService } from "../../proto/gen/troupe/v1/worktree_pb.js";
import type { Connection } from "../link/connection.js";
import { createStore, type Store } from "../store.js";

/** The first terminal comes first: git would compete with its shell for the processor. */
const START_DELAY_MS: number = 500;

/** Each Git project's worktrees as last heard, by project id. */
export const lists: Store<Record<string, WatchWorktreesResponse | undefined>> = createStore({});

/** Keeps a project's entry in `lists` current. A hidden page lets go, so that git does no work for nobody. */
export function useFollowedWorktrees(connection: Connection, projectId: string): void {
  useEffect(() => {
    let following: AbortController | undefined;
    const follow = (): void => {
      following?.abort();
      if (document.hidden) return;
      following = new AbortController();
      void connection.persist(following.signal, async (transport, signal) => {
        for await (const list of createClient(WorktreeService, transport).watchWorktrees(
          { projectId },
          { signal },
        ))
          lists.update({ [projectId]: list });
        throw new Error("the worktree list ended");
      });
    };
    const start = setTimeout(follow, START_DELAY_MS);
    document.addEventListener("visibilitychange", follow);
    return () => {
      clearTimeout(start);
      document.removeEventListener("visibilitychange", follow);
      following?.abort();
      lists.update({ [projectId]: undefined });
    };
  }, [connection, projectId]);
}
