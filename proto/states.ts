import { SessionState } from "./gen/troupe/v1/session_pb.js";

/** Whether a session in this state will never change state again. */
export function hasEnded(state: SessionState): boolean {
  return state === SessionState.EXITED || state === SessionState.FAILED || state === SessionState.LOST;
}
