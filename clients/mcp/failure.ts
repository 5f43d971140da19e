import { Code, ConnectError } from "@connectrpc/connect";
import { errorMessage, errorObstacle, errorReason } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { RemovalRisksSchema } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { brief } from "./bounds.js";
import type { Tool } from "./tool.js";

/** Git's own words, or a hook's, can be of any length. */
const MESSAGE_CHARS: number = 4000;

const FIND_SESSION: string = "list_sessions gives the ids, with include_ended those of ended sessions too.";
const OTHER_SHELL: string = "start_session gives you a shell of your own.";
const FIND_RUNNING: string = `read_ledger with this session_id shows what runs there, and its start_offset for wait_command.`;
const ASK_USER: string = "Trying again will not help: tell the user.";

/** What a model can do about a refusal, in terms of the tools. */
const ADVICE: Partial<Record<ErrorReason, string>> = {
  [ErrorReason.SESSION_NOT_FOUND]: FIND_SESSION,
  [ErrorReason.AMBIGUOUS_ID]: FIND_SESSION,
  [ErrorReason.PROJECT_NOT_FOUND]: "list_sessions gives the projects. Name one in `project`.",
  [ErrorReason.OUTSIDE_PROJECT]:
    "Use a directory in a project that list_sessions gives. The user can add one by running `troupe` in it.",
  [ErrorReason.COMMAND_NOT_FOUND]:
    "`command` is a program and its arguments, one item each. For a shell's syntax, leave it out and use run_command.",
  [ErrorReason.SESSION_ENDED]: "read_screen still shows how it ended. start_session starts another.",
  [ErrorReason.REQUEST_ID_REUSED]: "Leave request_id out, unless you are repeating the very same call.",
  [ErrorReason.INVALID_PATTERN]: "It is a JavaScript regular expression, without slashes or flags.",
  [ErrorReason.INPUT_QUEUE_FULL]: "read_screen shows what the program is doing. stop_session ends it.",
  [ErrorReason.BAD_CREDENTIAL]: `TROUPE_TOKEN in this server's configuration is at fault. ${ASK_USER}`,
  [ErrorReason.NOT_ALLOWED]: `The user set this limit. ${ASK_USER}`,
  [ErrorReason.INVALID_CONFIG]: ASK_USER,
  [ErrorReason.NO_SHELL_MARKS]: `Drive this session with send_keys, or with prompt_agent if it is an agent. Otherwise ${OTHER_SHELL}`,
  [ErrorReason.PROMPT_OCCUPIED]: `read_screen shows it. If it is yours, clear it with send_keys C-c. Leave a person's alone: ${OTHER_SHELL}`,
  [ErrorReason.SHELL_BUSY]: `${FIND_RUNNING} Do not interrupt a person's program: ${OTHER_SHELL}`,
  [ErrorReason.COMMAND_NOT_STARTED]: `${FIND_RUNNING} Wait for that and call again, or use another shell.`,
  [ErrorReason.NO_COMMAND_THERE]: "Use a start_offset from run_command or read_ledger.",
  [ErrorReason.NOT_AN_AGENT]: "Use run_command or send_keys for a terminal.",
  [ErrorReason.AGENT_BLOCKED]:
    "read_screen shows its question. Leave an approval to the user, unless they asked you to answer it with send_keys.",
  [ErrorReason.DRAFT_IN_THE_WAY]: "read_screen shows the draft. Leave it to the person who wrote it.",
  [ErrorReason.AGENT_BUSY]: 'Call wait with until "agent_stops", and then prompt it again.',
  [ErrorReason.AGENT_SILENT]: "read_screen shows what it is doing.",
  [ErrorReason.PROMPT_NOT_TAKEN]: "Look at read_screen before you send anything more.",
  [ErrorReason.WORKTREE_NOT_FOUND]:
    "list_worktrees gives the branches and paths. For one of another project, give `project`.",
  [ErrorReason.UNCOMMITTED_CHANGES]: "Commit them, or pass commit_message to commit them all.",
  [ErrorReason.MERGE_CONFLICT]:
    "In the worktree, merge its base, resolve the conflicts and commit. Then call merge_worktree again.",
  [ErrorReason.TARGET_DIRTY]: "That may be the user's own work: ask them to commit or stash it.",
  [ErrorReason.WORKTREE_CHANGED]: "Review it again with diff_worktree, which gives the new revision.",
};

/** What a model reads when a tool fails: the typed reason, the cause, and what to do next. */
export function explain(error: unknown, tool: Tool, requestId: string): string {
  const reason = errorReason(error);
  const { files, directory } = errorObstacle(error);
  const message = brief(errorMessage(error), MESSAGE_CHARS);
  return [
    reason ? `${ErrorReason[reason]}: ${message}` : message,
    files.length > 0 && `Files in ${directory}: ${JSON.stringify(files)}`,
    advise(ConnectError.from(error), tool, requestId),
  ]
    .filter(Boolean)
    .join("\n");
}

function advise(error: ConnectError, { effect, input }: Tool, requestId: string): string | undefined {
  const [risks] = error.findDetails(RemovalRisksSchema);
  if (risks) {
    const files = brief(risks.uncommittedFiles.join(", "));
    return `${files ? `The files include ${files}. ` : ""}Nothing was removed. If the user accepts that, repeat this call with consent "${risks.consent}".`;
  }
  if (error.code !== Code.Unavailable) return ADVICE[errorReason(error)];
  if ("request_id" in input)
    return `It may have happened. Call again with request_id "${requestId}", so that it cannot happen twice.`;
  return effect === "reads" ? "Call again." : "It may have happened. It is safe to call again.";
}
