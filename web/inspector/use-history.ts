import { createClient, type Transport } from "@connectrpc/connect";
import { useEffect, useState } from "react";
import { errorMessage } from "../../proto/errors.js";
import { InspectService } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { extend, type History, NO_HISTORY } from "./history.js";

/** The page's own reconnection sets the real pace; this only keeps a refused call from spinning. */
const RETRY_MS: number = 1000;

/** Follows the daemon's actors while mounted. `problem` says why the history has stopped growing. */
export function useHistory(transport: Transport): { history: History; problem?: string } {
  const [state, setState] = useState<{ history: History; problem?: string }>({ history: NO_HISTORY });
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let retry: ReturnType<typeof setTimeout> | undefined;
    async function follow(): Promise<void> {
      // Each call starts afresh, because a restarted daemon counts its steps from 1 again.
      let history = NO_HISTORY;
      let problem = "the daemon ended the stream";
      try {
        for await (const response of createClient(InspectService, transport).watchActors(
          { history: true },
          { signal },
        )) {
          history = extend(history, response);
          setState({ history });
        }
      } catch (error) {
        problem = errorMessage(error);
      }
      if (signal.aborted) return;
      setState((last) => ({ ...last, problem }));
      retry = setTimeout(follow, RETRY_MS);
    }
    void follow();
    return () => {
      controller.abort();
      clearTimeout(retry);
    };
  }, [transport]);
  return state;
}
