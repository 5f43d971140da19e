import {
  type Actor,
  type ActorRefFrom,
  createActor,
  type InspectionEvent,
  type StateValue,
  toPromise,
} from "xstate";
import { refusal } from "../../proto/errors.js";
import type { Status } from "../../proto/gen/troupe/host/v1/host_pb.js";
import { AgentState } from "../../proto/gen/troupe/v1/agent_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { type Session, SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import { hasEnded } from "../../proto/states.js";
import type { agentTurnMachine } from "../actors/agent-turn.js";
import type { RestartSteps } from "../actors/restart.js";
import {
  type SessionContext,
  type SessionFact,
  type SessionRequest,
  sessionMachine,
} from "../actors/session.js";
import { Changes } from "../changes.js";
import { followBranch } from "../projects/follow-branch.js";
import type { Variables } from "../variables.js";
import { agentFact } from "./agent-fact.js";

/** After a prompt, the branch is looked up once this has passed, so a burst of commands costs one look. */
const BRANCH_DELAY_MS: number = 200;

const STATE_VALUES: ReadonlyMap<SessionState, StateValue> = new Map([
  [SessionState.STARTING, { live: "starting" }],
  [SessionState.RUNNING, { live: "running" }],
  [SessionState.STOPPING, { live: "stopping" }],
  [SessionState.EXITED, { ended: "exited" }],
  [SessionState.FAILED, { ended: "failed" }],
  [SessionState.LOST, { ended: "lost" }],
] as [SessionState, StateValue][]);

export interface RecordEffects {
  readonly inspect: (event: InspectionEvent) => void;
  endProcesses(record: SessionRecord, graceMs: number): void;
  /** The description has changed. `lasting` if in a way that the host cannot tell again. */
  changed(record: SessionRecord, lasting: boolean): void;
}

/** One session in the daemon: its actor, which decides, and its public description, which follows. */
export class SessionRecord {
  readonly changes: Changes = new Changes();
  /** The variables that it was started with, for a Restart. Never stored. */
  variables: { readonly environment?: Variables; readonly env?: Variables } = {};
  /** As in the host's last status. */
  activityEnd: number = 0;
  retainedFrom: number = 0;
  private actor: Actor<typeof sessionMachine>;
  /** What the actor threw on the event that it is being sent. */
  private fault: { readonly error: unknown } | undefined;
  /** The actor's last snapshot that accepted input, which spares asking it at every key. */
  private tookInput: object | undefined;
  private revision: bigint = -1n;
  private prompts: number | undefined;
  private branchTimer: NodeJS.Timeout | undefined;
  private branchWatch: AbortController | undefined;

  constructor(
    /** Updated in place. */
    readonly session: Session,
    private readonly effects: RecordEffects,
  ) {
    this.actor = this.startActor();
  }

  /** An actor whose action throws is dead, so another takes over from the last state that was reached. */
  private startActor(): Actor<typeof sessionMachine> {
    const { session, effects } = this;
    const machine = sessionMachine.provide({
      actions: {
        endProcesses: ({ event }) =>
          event.type === "session.stop" && effects.endProcesses(this, event.graceMs),
      },
    });
    const context: SessionContext = {
      sessionId: session.id,
      projectId: session.projectId,
      program: session.program,
      replaces: session.replaces || undefined,
      replacedBy: session.replacedBy || undefined,
      outcome: hasEnded(session.state) ? outcomeOf(session) : undefined,
    };
    const snapshot = machine.resolveState({ value: STATE_VALUES.get(session.state) as StateValue, context });
    const actor = createActor(machine, {
      id: session.id,
      input: context,
      snapshot,
      inspect: effects.inspect,
    });
    actor.subscribe({
      error: (error) => {
        this.fault = { error };
        this.actor = this.startActor();
      },
    });
    return actor.start();
  }

  get ended(): boolean {
    return hasEnded(this.session.state);
  }

  /** The actor of its agent's turns, while it lives. */
  get agent(): ActorRefFrom<typeof agentTurnMachine> | undefined {
    return this.actor.getSnapshot().children.agent;
  }

  /** The actor of a restart that is under way. */
  get restart(): SessionContext["restart"] {
    return this.removed ? undefined : this.actor.getSnapshot().context.restart;
  }

  get removed(): boolean {
    return this.actor.getSnapshot().status === "done";
  }

  get takesInput(): boolean {
    const snapshot = this.actor.getSnapshot();
    if (snapshot !== this.tookInput && snapshot.can({ type: "session.input" })) this.tookInput = snapshot;
    return snapshot === this.tookInput;
  }

  /** Puts a request to the actor, and throws if its state refuses it. */
  request(event: SessionRequest): void {
    const typing = event.type === "session.input";
    const accepted = typing ? this.takesInput : this.actor.getSnapshot().can(event);
    // Accepted input changes nothing, and stays out of the mailbox.
    if (!accepted || !typing) this.send(event);
    if (accepted) return;
    const { id, state, replacedBy } = this.session;
    if (this.removed) throw refusal(ErrorReason.SESSION_NOT_FOUND, `session ${id} was removed`);
    if (event.type === "session.remove") {
      throw refusal(
        ErrorReason.SESSION_LIVE,
        `session ${id} still runs. Stop it first, or force its removal`,
      );
    }
    const how =
      state === SessionState.STOPPING ? "is being stopped" : `has ended (${outcomeOf(this.session)})`;
    throw refusal(
      ErrorReason.SESSION_ENDED,
      `session ${id} ${how}${replacedBy ? `, and ${replacedBy} replaces it` : ""}`,
    );
  }

  /** Resolves when the restart ends or the session is removed, with the error of a step that failed. */
  async runRestart(steps: RestartSteps): Promise<unknown> {
    this.request({ type: "session.restart", steps });
    const restart = this.restart as NonNullable<SessionContext["restart"]>;
    await toPromise(restart);
    return restart.getSnapshot().context.error;
  }

  /** Takes in what the host knows. A status older than the last one is ignored. */
  follow(status: Status): void {
    if (this.ended || this.removed || (status.revision <= this.revision && !hasEnded(status.state))) return;
    this.revision = status.revision;
    this.activityEnd = Number(status.activityEnd);
    this.retainedFrom = Number(status.retainedFrom);
    const { session } = this;
    const { exit, endTime, failure, title, lastCommand, unhandledSequences } = status;
    Object.assign(session, { exit, endTime, failure, title, lastCommand, unhandledSequences });
    session.recordingFailure = status.recordingFailure;
    session.storedBytes = status.storedBytes;
    session.pid = status.pid || session.pid;
    session.cols = status.cols || session.cols;
    session.rows = status.rows || session.rows;
    session.currentDirectory = status.currentDirectory || session.cwd;
    this.followAgent(status);
    const fact = factOf(status, session.state);
    if (fact) this.send(fact);
    else this.announce(false);
    if (status.prompts !== this.prompts) this.lookUpBranch(this.prompts === undefined ? 0 : BRANCH_DELAY_MS);
    if (this.ended) this.branchWatch?.abort();
    this.prompts = status.prompts;
  }

  rename(name: string): void {
    this.session.name = name;
    this.announce(true);
  }

  send(event: SessionRequest | SessionFact): void {
    if (this.removed) return;
    const before = this.actor.getSnapshot();
    this.actor.send(event);
    const { fault } = this;
    this.fault = undefined;
    if (fault) throw fault.error;
    const after = this.actor.getSnapshot();
    if (after === before || event.type === "session.resize") return;
    for (const [state, value] of STATE_VALUES) if (after.matches(value as never)) this.session.state = state;
    this.session.replacedBy = after.context.replacedBy ?? "";
    // Stopping is not stored: if the daemon dies now, only the host knows whether it began.
    this.announce(this.session.state !== SessionState.STOPPING);
  }

  private followAgent({ agent, state }: Status): void {
    if (!agent) return;
    const { session } = this;
    // The last signal of an agent that was lost no longer holds.
    session.agent = hasEnded(state) ? { ...agent, state: AgentState.UNSPECIFIED, need: "" } : agent;
    session.resumable ||= session.conversation !== "" && agent.turn !== undefined;
    if (session.agent.state === AgentState.UNSPECIFIED) return;
    if (!this.agent) this.actor.send({ type: "agent.found", provider: session.provider });
    const fact = this.agent && agentFact(agent, this.agent.getSnapshot());
    if (fact) this.agent?.send(fact);
  }

  private announce(lasting: boolean): void {
    this.effects.changed(this, lasting);
    this.changes.notify();
  }

  /** Then follows it, for programs that show no prompt. An ended session gets that one look. */
  private lookUpBranch(delayMs: number): void {
    this.branchTimer ??= setTimeout(() => {
      this.branchTimer = undefined;
      this.branchWatch?.abort();
      const watch = new AbortController();
      this.branchWatch = watch;
      const take = (branch: string): void => {
        if (this.ended) watch.abort();
        if (this.removed || branch === this.session.branch) return;
        this.session.branch = branch;
        this.announce(true);
      };
      followBranch(this.session.currentDirectory, take, watch.signal);
    }, delayMs).unref();
  }
}

function factOf(status: Status, known: SessionState): SessionFact | undefined {
  if (status.state <= known) return undefined;
  const outcome = outcomeOf(status);
  const facts: Partial<Record<SessionState, SessionFact>> = {
    [SessionState.RUNNING]: { type: "pty.started" },
    [SessionState.STOPPING]: { type: "pty.stopping" },
    [SessionState.EXITED]: { type: "pty.exited", outcome },
    [SessionState.FAILED]: { type: "pty.failed", outcome },
    [SessionState.LOST]: { type: "host.lost", outcome },
  };
  return facts[status.state];
}

function outcomeOf({ exit, failure }: Pick<Session, "exit" | "failure">): string {
  if (!exit) return failure;
  return exit.status.case === "code" ? `exit code ${exit.status.value}` : `killed by ${exit.status.value}`;
}
