import { z } from "zod";
import { Profile, type Session } from "../../../proto/gen/troupe/v1/session_pb.js";
import { MAX_COLS, MAX_NAME_CHARS, MAX_ROWS, MIN_COLS, MIN_ROWS } from "../../../proto/limits.js";
import { NO_PAGER } from "../../cli/environment.js";
import { fitting, PART_BYTES } from "../bounds.js";
import { findOtherSession, findProject, findStart } from "../place.js";
import {
  defineTool,
  nextCall,
  notes,
  PROJECT,
  REASON,
  REQUEST_ID,
  SESSION_ID,
  SKIP,
  type Tool,
} from "../tool.js";
import { SESSION, viewSession } from "../views.js";

const listSessions: Tool = defineTool({
  name: "list_sessions",
  title: "List sessions",
  description: "Lists the terminal sessions, newest first, and the projects in which one can be started.",
  effect: "reads",
  input: {
    project: PROJECT.describe("Only this project's, by name or id. Default: all"),
    include_ended: z.boolean().optional(),
    skip: SKIP,
  },
  output: {
    sessions: z.array(SESSION),
    projects: z.array(z.object({ id: z.string(), name: z.string(), root: z.string() })),
  },
  async run(input, call) {
    const { client, ask } = call;
    const { project, include_ended, skip = 0 } = input;
    const projectId = project && (await findProject(project, call)).id;
    const [{ sessions }, { projects }] = await Promise.all([
      ask((options) => client.sessions.listSessions({ projectId }, options)),
      ask((options) => client.projects.listProjects({}, options)),
    ]);
    const wanted = sessions.filter(({ endTime }) => include_ended || !endTime).reverse();
    const shown = fitting(wanted.slice(skip).map(viewSession));
    const next = skip + shown.length;
    const named = fitting(
      projects.map(({ id, name, root }) => ({ id, name, root })),
      PART_BYTES / 2,
    );
    return {
      sessions: shown,
      projects: named,
      note: notes(
        next < wanted.length &&
          `${wanted.length - next} older ones are left out. For them: ${nextCall("list_sessions", { ...input, skip: next })}`,
        named.length < projects.length &&
          `${projects.length - named.length} projects are left out. Any can be named by its root's path.`,
      ),
    };
  },
});

const startSession: Tool = defineTool({
  name: "start_session",
  title: "Start a session",
  description:
    "Starts a terminal session: by default the user's shell, with pagers off, ready for run_command. With `command` it runs that program instead, such as a server. With `provider` it runs a coding agent. It lasts until stop_session, even after you have gone.",
  effect: "runs",
  input: {
    name: z
      .string()
      .max(MAX_NAME_CHARS)
      .optional()
      .describe("A short label for its tab. It also serves as session_id, if no other live session has it"),
    command: z
      .array(z.string())
      .optional()
      .describe("A program and its arguments, which no shell interprets"),
    provider: z
      .string()
      .optional()
      .describe('An agent: "claude", "codex", "gemini" or one of the user\'s own'),
    prompt: z.string().optional().describe("The agent's first prompt, or its skill's arguments"),
    planning: z.boolean().optional().describe("Start the agent in its planning or read-only mode"),
    skill: z.string().optional().describe("A skill for the agent to run"),
    project: PROJECT,
    worktree: z.string().optional().describe("Start in this branch's worktree, which is made if need be"),
    cwd: z.string().optional().describe("A directory in the project. Default: the one you are working in"),
    env: z.record(z.string(), z.string()).optional().describe("Variables to add to the user's own"),
    cols: z.int().min(MIN_COLS).max(MAX_COLS).optional(),
    rows: z.int().min(MIN_ROWS).max(MAX_ROWS).optional(),
    reason: REASON,
    request_id: REQUEST_ID,
  },
  output: SESSION.shape,
  async run({ project, cwd, planning, request_id: _, ...plain }, call) {
    if (cwd && plain.worktree) throw new Error("Give cwd or worktree, not both.");
    const isShell = !(plain.command?.length || plain.provider || plain.prompt || plain.skill || planning);
    const request = {
      ...plain,
      env: isShell ? { ...NO_PAGER, ...plain.env } : plain.env,
      ...(await findStart({ project, cwd, worktree: plain.worktree }, call)),
      profile: planning ? Profile.PLANNING : undefined,
      requestId: call.requestId,
    };
    const { session } = await call.ask((options) => call.client.sessions.createSession(request, options));
    return viewSession(session as Session);
  },
});

const stopSession: Tool = defineTool({
  name: "stop_session",
  title: "Stop a session",
  description:
    "Ends a session and every process that it started, by force after 3 s. Its screen, output and records stay readable.",
  effect: "destroys",
  input: { session_id: SESSION_ID, reason: REASON },
  output: SESSION.shape,
  async run({ session_id, reason }, call) {
    const request = { sessionId: await findOtherSession(session_id, call), reason };
    const { session } = await call.ask((options) => call.client.sessions.stopSession(request, options));
    return viewSession(session as Session);
  },
});

export const SESSION_TOOLS: readonly Tool[] = [listSessions, startSession, stopSession];
