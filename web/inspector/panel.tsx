import type { Transport } from "@connectrpc/connect";
import { Maximize2, Minimize2, X } from "lucide-react";
import { type ReactElement, useEffect, useRef, useState } from "react";
import { clockTime, shortName } from "../../proto/actor-view.js";
import type { Step } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { ActorFacts } from "./actor-facts.js";
import { ActorTree } from "./actor-tree.js";
import { ChartView } from "./chart-view.js";
import { entryInto, type Filter, type History } from "./history.js";
import { IconButton } from "./icon-button.js";
import { StatelySwitch } from "./stately-switch.js";
import { TimelineView } from "./timeline-view.js";
import { useHistory } from "./use-history.js";
import "./inspector.css";
import "./chart.css";

export interface InspectorProps {
  readonly transport: Transport;
  /** The active tab. Its actor is selected until the user picks another. */
  readonly tabId?: string;
  onClose(): void;
}

/** The history as it was at a pause, the step that the user has gone to, and the state that led there. */
interface Pause {
  readonly history: History;
  readonly step?: Step;
  readonly topic?: string;
}

export default function InspectorPanel({ transport, tabId, onClose }: InspectorProps): ReactElement {
  const { history: live, problem } = useHistory(transport);
  const [pause, setPause] = useState<Pause>();
  const [pickedId, setPickedId] = useState<string>();
  const [criteria, setCriteria] = useState<Omit<Filter, "actorId">>({ text: "", hidden: [] });
  const [filling, setFilling] = useState(false);
  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.focus(), []);

  const history = pause?.history ?? live;
  const step = pause?.step;
  const actorId = [pickedId, `tab/${tabId}`].find((id) => id === "" || history.actors.has(id ?? "")) ?? "";
  const actor = history.actors.get(step?.actorId ?? actorId);
  const chart = actor && history.charts.get(actor.machine);
  const waiting = pause && Math.max(0, live.received - pause.history.received);

  function pick(id: string): void {
    setPickedId(id);
    setPause(pause && { history });
  }

  function ask(topic: string): void {
    const entry = actor && entryInto(history, actor.id, topic, step);
    if (entry) setCriteria({ text: "", hidden: [] });
    setPause({ history, step: entry ?? step, topic });
  }

  function caption(): string {
    const topic = pause?.topic;
    if (topic && !step?.states.includes(topic)) return `No retained step enters ${topic}.`;
    return step ? `after ${step.event}, ${clockTime(step)}` : "";
  }

  return (
    <section
      ref={panel}
      className="inspector"
      data-filling={filling}
      aria-label="Inspector"
      tabIndex={-1}
      onKeyDown={(event) => {
        // In a filled search field and in a dialog, Escape already has a meaning.
        const taken = (event.target as Element).matches("input:not(:placeholder-shown), dialog, dialog *");
        if (event.key === "Escape" && !taken) onClose();
      }}
    >
      <div className="inspector-bar">
        <h2>Inspector</h2>
        <span className="inspector-status" data-tone={problem ? "danger" : pause ? "warn" : "ok"}>
          <span role="status">
            {problem ? `Disconnected: ${problem}. Retrying.` : pause ? "Paused" : "Live"}
          </span>
          {!problem && waiting ? `, ${waiting} new` : ""}
        </span>
        <StatelySwitch transport={transport} />
        <span className="inspector-fill">
          <IconButton
            icon={filling ? Minimize2 : Maximize2}
            label={filling ? "Show the terminal again" : "Fill the window"}
            onClick={() => setFilling(!filling)}
          />
        </span>
        <IconButton icon={X} label="Close inspector" onClick={onClose} />
      </div>
      <div className="inspector-body">
        <ActorTree history={history} selectedId={actorId} onSelect={pick} />
        {actor && <ActorFacts actor={actor} step={step} onAsk={ask} />}
        <section className="inspector-chart" aria-label="Statechart">
          {actor && chart ? (
            <>
              <p className="chart-caption">
                <b>{actor.machine}</b> <code>{shortName(actor)}</code> <span role="status">{caption()}</span>
              </p>
              <ChartView
                key={chart.id}
                chart={chart}
                states={(step ?? actor).states}
                step={step}
                topic={pause?.topic}
                onAsk={ask}
              />
            </>
          ) : (
            <p className="inspector-note">Select an actor or a step to see its statechart.</p>
          )}
        </section>
        <TimelineView
          history={history}
          filter={{ ...criteria, actorId }}
          step={step}
          waiting={waiting}
          onFilter={setCriteria}
          onStep={(chosen) => setPause({ history, step: chosen })}
          onTogglePause={() => setPause(pause ? undefined : { history })}
        />
      </div>
    </section>
  );
}
