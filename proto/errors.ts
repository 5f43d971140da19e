import { Code, ConnectError } from "@connectrpc/connect";
import { ErrorDetailSchema, ErrorReason } from "./gen/troupe/v1/errors_pb.js";

const CODES: Record<ErrorReason, Code> = {
  [ErrorReason.UNSPECIFIED]: Code.Unknown,
  [ErrorReason.INTERNAL]: Code.Internal,
  [ErrorReason.INVALID_REQUEST]: Code.InvalidArgument,
  [ErrorReason.INVALID_SIZE]: Code.InvalidArgument,
  [ErrorReason.INVALID_PATTERN]: Code.InvalidArgument,
  [ErrorReason.AMBIGUOUS_ID]: Code.InvalidArgument,
  [ErrorReason.SESSION_NOT_FOUND]: Code.NotFound,
  [ErrorReason.PROJECT_NOT_FOUND]: Code.NotFound,
  [ErrorReason.COMMAND_NOT_FOUND]: Code.NotFound,
  [ErrorReason.DIRECTORY_NOT_FOUND]: Code.NotFound,
  [ErrorReason.OUTSIDE_PROJECT]: Code.PermissionDenied,
  [ErrorReason.SESSION_ENDED]: Code.FailedPrecondition,
  [ErrorReason.SESSION_LIVE]: Code.FailedPrecondition,
  [ErrorReason.PROJECT_IN_USE]: Code.FailedPrecondition,
  [ErrorReason.START_FAILED]: Code.FailedPrecondition,
  [ErrorReason.REQUEST_ID_REUSED]: Code.AlreadyExists,
  [ErrorReason.LIMIT_EXCEEDED]: Code.ResourceExhausted,
  [ErrorReason.INPUT_QUEUE_FULL]: Code.ResourceExhausted,
  [ErrorReason.INPUT_OUT_OF_ORDER]: Code.Aborted,
  [ErrorReason.OFFSET_OUT_OF_RANGE]: Code.OutOfRange,
  [ErrorReason.WAIT_TIMED_OUT]: Code.DeadlineExceeded,
  [ErrorReason.BAD_CREDENTIAL]: Code.Unauthenticated,
  [ErrorReason.FOREIGN_HOST]: Code.PermissionDenied,
  [ErrorReason.FOREIGN_ORIGIN]: Code.PermissionDenied,
  [ErrorReason.HOST_UNAVAILABLE]: Code.Unavailable,
  [ErrorReason.INVALID_CONFIG]: Code.FailedPrecondition,
  [ErrorReason.PROVIDER_NOT_FOUND]: Code.NotFound,
  [ErrorReason.TOKEN_NOT_FOUND]: Code.NotFound,
  [ErrorReason.UNREADABLE_STATE]: Code.FailedPrecondition,
  [ErrorReason.TAB_MISMATCH]: Code.FailedPrecondition,
  [ErrorReason.NOT_ALLOWED]: Code.PermissionDenied,
  [ErrorReason.RECORD_NOT_FOUND]: Code.NotFound,
  [ErrorReason.OUTPUT_EXPIRED]: Code.NotFound,
  [ErrorReason.NO_SHELL_MARKS]: Code.FailedPrecondition,
  [ErrorReason.PROMPT_OCCUPIED]: Code.FailedPrecondition,
  [ErrorReason.SHELL_BUSY]: Code.FailedPrecondition,
  [ErrorReason.COMMAND_NOT_STARTED]: Code.DeadlineExceeded,
  [ErrorReason.NO_COMMAND_THERE]: Code.NotFound,
  [ErrorReason.WORKTREE_NOT_FOUND]: Code.NotFound,
  [ErrorReason.REF_NOT_FOUND]: Code.NotFound,
  [ErrorReason.NOT_A_REPOSITORY]: Code.FailedPrecondition,
  [ErrorReason.NO_COMMITS]: Code.FailedPrecondition,
  [ErrorReason.WORKTREE_MISSING]: Code.FailedPrecondition,
  [ErrorReason.PATH_TAKEN]: Code.AlreadyExists,
  [ErrorReason.UNCOMMITTED_CHANGES]: Code.FailedPrecondition,
  [ErrorReason.MERGE_CONFLICT]: Code.FailedPrecondition,
  [ErrorReason.TARGET_DIRTY]: Code.FailedPrecondition,
  [ErrorReason.OPERATION_IN_PROGRESS]: Code.FailedPrecondition,
  [ErrorReason.CONSENT_REQUIRED]: Code.FailedPrecondition,
  [ErrorReason.WORKTREE_CHANGED]: Code.Aborted,
  [ErrorReason.GIT_FAILED]: Code.FailedPrecondition,
  [ErrorReason.WORKTREE_STANDALONE]: Code.FailedPrecondition,
  [ErrorReason.PROFILE_NOT_SERVED]: Code.FailedPrecondition,
  [ErrorReason.SKILL_NOT_FOUND]: Code.NotFound,
  [ErrorReason.CANNOT_RESUME]: Code.FailedPrecondition,
  [ErrorReason.NOT_AN_AGENT]: Code.FailedPrecondition,
  [ErrorReason.AGENT_BLOCKED]: Code.FailedPrecondition,
  [ErrorReason.DRAFT_IN_THE_WAY]: Code.FailedPrecondition,
  [ErrorReason.AGENT_SILENT]: Code.FailedPrecondition,
  [ErrorReason.AGENT_BUSY]: Code.DeadlineExceeded,
  [ErrorReason.PROMPT_NOT_TAKEN]: Code.Aborted,
  [ErrorReason.PROCESS_SURVIVED]: Code.FailedPrecondition,
};

/** The files that a refusal is about, and the worktree that holds them. */
export interface Obstacle {
  readonly directory: string;
  readonly files: string[];
}

/** The error for a refused request. This is the one place where a reason gets its status code. */
export function refusal(reason: ErrorReason, message: string, obstacle?: Obstacle): ConnectError {
  return new ConnectError(message, CODES[reason] ?? Code.Unknown, undefined, [
    { desc: ErrorDetailSchema, value: { reason, ...obstacle } },
  ]);
}

/** The typed reason of an error, or UNSPECIFIED if Troupe did not raise it. */
export function errorReason(error: unknown): ErrorReason {
  return ConnectError.from(error).findDetails(ErrorDetailSchema)[0]?.reason ?? ErrorReason.UNSPECIFIED;
}

/** An error's cause in words, without its status code. */
export function errorMessage(error: unknown): string {
  return ConnectError.from(error).rawMessage;
}

/** The files and worktree that an error names. Both are empty if it names none. */
export function errorObstacle(error: unknown): Obstacle {
  const { directory = "", files = [] } = ConnectError.from(error).findDetails(ErrorDetailSchema)[0] ?? {};
  return { directory, files };
}
