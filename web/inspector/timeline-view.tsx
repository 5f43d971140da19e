import { Pause, Play, StepBack, StepForward } from "lucide-react";
import { type ReactElement, useState } from "react";
import { clockTime, shortName, stepEffect } from "../../proto/actor-view.js";
import { type Step, StepOutcome } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { type Entry, type Filter, type History, leadingTransition, timeline } from "./history.js";
import { IconButton } from "./icon-button.js";
import { useList } from "./use-list.js";

interface TimelineProps {
  readonly history: History;
  readonly filter: Filter;
  readonly step: Step | undefined;
  /** How many steps have arrived since the pause. Absent while live. */
  readonly waiting: number | undefined;
  onFilter(filter: Filter): void;
  onStep(step: Step): void;
  onTogglePause(): void;
}

/** Rows drawn at first, and added by "Show older". */
const PAGE_ROWS: number = 100;

const OUTCOMES: readonly (readonly [StepOutcome, string, string])[] = [
  [StepOutcome.MOVED, "Moved", "Events that changed an actor's state"],
  [StepOutcome.HANDLED, "Handled", "Events that only ran actions"],
  [StepOutcome.REFUSED, "Refused", "Events that the actor's state did not accept"],
];

export function TimelineView(props: TimelineProps): ReactElement {
  const { history, filter, step, waiting, onFilter, onStep, onTogglePause } = props;
  const [limit, setLimit] = useState(PAGE_ROWS);
  const entries = timeline(history, filter);
  const selected = entries.findIndex((entry) => entry.step === step);
  const go = (entry: Entry | undefined): void => entry && onStep(entry.step);
  const { list, row } = useList(entries.length, selected, (index) => go(entries[index]));
  const shown = entries.slice(0, Math.max(limit, selected + 2));
  const older = entries.find((entry) => !step || entry.step.sequence < step.sequence);
  const newer = entries.findLast((entry) => step && entry.step.sequence > step.sequence);

  function toggle(outcome: StepOutcome): void {
    const { hidden } = filter;
    onFilter({
      ...filter,
      hidden: hidden.includes(outcome) ? hidden.filter((other) => other !== outcome) : [...hidden, outcome],
    });
  }

  return (
    <section className="timeline" aria-label="Timeline">
      <div className="timeline-tools">
        <IconButton icon={StepBack} label="Previous step" disabled={!older} onClick={() => go(older)} />
        <IconButton
          icon={waiting === undefined ? Pause : Play}
          label={waiting === undefined ? "Pause" : "Resume"}
          onClick={onTogglePause}
        />
        <IconButton icon={StepForward} label="Next step" disabled={!newer} onClick={() => go(newer)} />
        <input
          type="search"
          aria-label="Filter the timeline"
          placeholder="Filter"
          spellCheck={false}
          value={filter.text}
          onChange={(event) => onFilter({ ...filter, text: event.target.value })}
        />
        {OUTCOMES.map(([outcome, label, meaning]) => (
          <button
            key={label}
            type="button"
            className="outcome"
            title={meaning}
            data-outcome={StepOutcome[outcome]}
            aria-pressed={!filter.hidden.includes(outcome)}
            onClick={() => toggle(outcome)}
          >
            {label}
          </button>
        ))}
      </div>
      {history.missed > 0 && (
        <p className="timeline-gap">{`${history.missed} steps came too fast to be shown.`}</p>
      )}
      {entries.length === 0 ? (
        <p className="inspector-note">No step matches.</p>
      ) : (
        <div className="timeline-steps" role="listbox" aria-label="Steps, newest first" {...list}>
          {shown.map((entry, index) => (
            <div
              key={entry.step.sequence}
              role="option"
              tabIndex={-1}
              data-outcome={StepOutcome[entry.step.outcome]}
              {...row(index)}
            >
              <StepText entry={entry} history={history} scope={filter.actorId} />
            </div>
          ))}
        </div>
      )}
      {shown.length < entries.length && (
        <button type="button" className="timeline-more" onClick={() => setLimit(shown.length + PAGE_ROWS)}>
          {`Show older (${entries.length - shown.length})`}
        </button>
      )}
    </section>
  );
}

function StepText({
  entry: { step, repeats },
  history,
  scope,
}: {
  entry: Entry;
  history: History;
  scope: string;
}): ReactElement {
  const actor = history.actors.get(step.actorId);
  const reason = leadingTransition(step)?.description;
  return (
    <>
      <div className="step-head">
        <b>{step.event}</b> {repeats > 1 && <span className="step-repeats">{`×${repeats}`}</span>}{" "}
        <span className="step-actor">
          {actor && actor.id !== scope && `${actor.machine} ${shortName(actor)}`}
        </span>{" "}
        <time>{clockTime(step)}</time>
      </div>
      <div className="step-effect">{stepEffect(step)}</div>
      {reason && <div className="step-reason">{reason}</div>}
    </>
  );
}
