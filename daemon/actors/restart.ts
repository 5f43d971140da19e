import { assign, fromPromise, setup } from "xstate";

/** The work of one restart, which the daemon gives. A step that rejects refuses the restart. */
export interface RestartSteps {
  readonly check: () => Promise<unknown>;
  readonly stop: () => Promise<unknown>;
  readonly start: () => Promise<unknown>;
}

interface RestartContext {
  readonly steps: RestartSteps;
  readonly error?: unknown;
}

/** A child of the session that it replaces, so removing that session takes no further step. */
export const restartMachine = setup({
  types: { context: {} as RestartContext, input: {} as RestartSteps },
  actors: { step: fromPromise(({ input }: { input: () => Promise<unknown> }) => input()) },
  actions: {
    noteError: assign({ error: ({ event }) => ("error" in event ? event.error : undefined) }),
  },
}).createMachine({
  id: "restart",
  context: ({ input }) => ({ steps: input }),
  initial: "checking",
  states: {
    checking: {
      description: "The old session runs on until the new one's directory and program have been found.",
      invoke: {
        src: "step",
        input: ({ context }) => context.steps.check,
        onDone: "stopping",
        onError: { target: "refused", actions: "noteError" },
      },
    },
    stopping: {
      description: "The two never run together.",
      invoke: {
        src: "step",
        input: ({ context }) => context.steps.stop,
        onDone: "starting",
        onError: { target: "refused", actions: "noteError" },
      },
    },
    starting: {
      invoke: {
        src: "step",
        input: ({ context }) => context.steps.start,
        onDone: "replaced",
        onError: { target: "refused", actions: "noteError" },
      },
    },
    replaced: { type: "final" },
    refused: { type: "final" },
  },
});
