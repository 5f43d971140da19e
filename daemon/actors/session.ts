import { type ActorRefFrom, assign, setup, spawnChild, stopChild } from "xstate";
import { agentTurnMachine } from "./agent-turn.js";
import { type RestartSteps, restartMachine } from "./restart.js";

export interface SessionContext {
  readonly sessionId: string;
  readonly projectId: string;
  /** The name of the executable. */
  readonly program: string;
  /** The session that this one restarts. */
  readonly replaces: string | undefined;
  /** The session that restarts this one. */
  readonly replacedBy: string | undefined;
  /** The restart that is under way. */
  readonly restart?: ActorRefFrom<typeof restartMachine> | undefined;
  /** The exit code, the signal, or why it failed or was lost. */
  readonly outcome: string | undefined;
}

/** What a client may ask of a session. A state with no transition for a request refuses it. */
export type SessionRequest =
  | { readonly type: "session.input" }
  | { readonly type: "session.resize"; readonly cols: number; readonly rows: number }
  | { readonly type: "session.stop"; readonly graceMs: number }
  | { readonly type: "session.restart"; readonly steps: RestartSteps }
  | { readonly type: "session.remove" };

export type SessionFact =
  | { readonly type: "pty.started" }
  | { readonly type: "pty.stopping" }
  | { readonly type: "agent.found"; readonly provider: string }
  | { readonly type: "pty.exited"; readonly outcome: string }
  | { readonly type: "pty.failed"; readonly outcome: string }
  | { readonly type: "host.lost"; readonly outcome: string }
  | { readonly type: "replacement.made"; readonly replacedBy: string }
  | { readonly type: "replacement.gone" }
  | { readonly type: "xstate.done.actor.restart" };

export const sessionMachine = setup({
  types: {
    context: {} as SessionContext,
    input: {} as SessionContext,
    events: {} as SessionRequest | SessionFact,
    children: {} as { agent: "agentTurn"; restart: "restart" },
  },
  actors: { agentTurn: agentTurnMachine, restart: restartMachine },
  actions: {
    followAgent: spawnChild("agentTurn", {
      id: "agent",
      input: ({ event }) => ({ provider: "provider" in event ? event.provider : "" }),
    }),
    releaseAgent: stopChild("agent"),
    beginRestart: assign({
      restart: ({ event, spawn }) =>
        "steps" in event ? spawn("restart", { id: "restart", input: event.steps }) : undefined,
    }),
    releaseRestart: stopChild("restart"),
    forgetRestart: assign({ restart: undefined }),
    /** Provided by the daemon. */
    endProcesses: (): void => {},
    noteOutcome: assign({ outcome: ({ event }) => ("outcome" in event ? event.outcome : undefined) }),
    noteReplacement: assign({
      replacedBy: ({ event }) => ("replacedBy" in event ? event.replacedBy : undefined),
    }),
  },
  guards: {
    mayRestart: ({ context }): boolean => !context.restart && context.replacedBy === undefined,
  },
}).createMachine({
  id: "session",
  context: ({ input }) => input,
  initial: "live",
  on: {
    "session.restart": {
      guard: "mayRestart",
      actions: "beginRestart",
      description: "Only if it has no replacement, and none is on its way.",
    },
    "xstate.done.actor.restart": { actions: ["releaseRestart", "forgetRestart"] },
  },
  states: {
    live: {
      description: "The host holds a terminal for it.",
      initial: "starting",
      exit: "releaseAgent",
      on: {
        "agent.found": { actions: "followAgent", description: "An agent's turns are an actor of their own." },
        "pty.exited": { target: "ended.exited", actions: "noteOutcome" },
        "pty.failed": { target: "ended.failed", actions: "noteOutcome" },
        "host.lost": { target: "ended.lost", actions: "noteOutcome" },
        "pty.stopping": {
          target: ".stopping",
          description: "A Stop from before the daemon restarted goes on.",
        },
        "session.stop": { target: ".stopping", actions: "endProcesses" },
      },
      states: {
        starting: {
          on: {
            "pty.started": "running",
            "session.input": { target: "starting", description: "It is queued behind the start." },
            "session.resize": "starting",
          },
        },
        running: {
          on: { "session.input": "running", "session.resize": "running" },
        },
        stopping: {
          description: "Its processes are asked to end, and are killed after the grace period.",
        },
      },
    },
    ended: {
      description: "Its screen and journal stay readable until it is removed.",
      initial: "exited",
      on: {
        "replacement.made": { actions: "noteReplacement" },
        "replacement.gone": { actions: "noteReplacement", description: "It may be restarted again." },
        "session.remove": "removed",
      },
      states: {
        exited: { description: "The program returned a code, or a signal killed it." },
        failed: { description: "The program never started." },
        lost: { description: "The host died, so the program's end was not seen." },
      },
    },
    removed: { type: "final" },
  },
});
