import { assign, setup } from "xstate";

export interface AgentTurnContext {
  readonly provider: string;
  /** The number of the turn under way, or of the last one. Zero before the first. */
  readonly turn: number;
  /** How that turn ended, once it has. */
  readonly outcome: string | undefined;
  /** What kind of answer a blocked agent needs, if it said. */
  readonly kind: string | undefined;
}

export type AgentTurnFacts = Omit<AgentTurnContext, "provider">;

/** What the host has made of the agent's own signals. Any can follow any other, as a daemon may have missed some. */
export type AgentTurnFact = AgentTurnFacts & {
  readonly type: "agent.starting" | "agent.idle" | "agent.working" | "agent.blocked" | "agent.silent";
};

/** A state with no transition for it refuses it. The host applies these rules, in the same step as it types. */
export type AgentTurnRequest = { readonly type: "agent.prompt" };

export const agentTurnMachine = setup({
  types: {
    context: {} as AgentTurnContext,
    input: {} as { readonly provider: string },
    events: {} as AgentTurnFact | AgentTurnRequest,
  },
  actions: {
    noteTurn: assign(({ event }) =>
      event.type === "agent.prompt" ? {} : { turn: event.turn, outcome: event.outcome, kind: event.kind },
    ),
  },
}).createMachine({
  id: "agentTurn",
  context: ({ input }) => ({ provider: input.provider, turn: 0, outcome: undefined, kind: undefined }),
  initial: "starting",
  on: {
    "agent.starting": { target: ".starting", actions: "noteTurn" },
    "agent.idle": { target: ".idle", actions: "noteTurn" },
    "agent.working": { target: ".working", actions: "noteTurn" },
    "agent.blocked": { target: ".blocked", actions: "noteTurn" },
    "agent.silent": { target: ".unknown", actions: "noteTurn" },
  },
  states: {
    starting: {
      description: "It has not said that it is ready.",
      on: { "agent.prompt": { target: "starting", description: "The prompt waits until it is idle." } },
    },
    idle: {
      description: "It waits for a prompt.",
      on: {
        "agent.prompt": { target: "idle", description: "The prompt is typed, unless a person has a draft." },
      },
    },
    working: {
      description: "A turn is under way.",
      on: { "agent.prompt": { target: "working", description: "The prompt waits until it is idle." } },
    },
    blocked: { description: "It shows a dialog, which a prompt must not answer." },
    unknown: {
      description: "It sends no signal.",
      on: {
        "agent.prompt": {
          target: "unknown",
          description: "The prompt is typed, unless this provider should have signalled.",
        },
      },
    },
  },
});
