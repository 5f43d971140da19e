import type { JsonObject } from "@bufbuild/protobuf";
import type { ReactElement } from "react";
import { valueText } from "../../proto/actor-view.js";
import type { Actor, Step } from "../../proto/gen/troupe/v1/inspect_pb.js";

interface ActorFactsProps {
  readonly actor: Actor;
  /** Shows the actor as this step left it. */
  readonly step: Step | undefined;
  onAsk(state: string): void;
}

/** An actor's states, each of which leads to the step that entered it, and its context. */
export function ActorFacts({ actor, step, onAsk }: ActorFactsProps): ReactElement {
  const { states, context } = step ?? actor;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so keys must reach it.
    <section className="actor-facts" aria-label="State and context" tabIndex={0}>
      <h3>
        State <small>click one to see why</small>
      </h3>
      <div className="state-chips">
        {states.map((state) => (
          <button
            key={state}
            type="button"
            title={`Go to the step that entered ${state}`}
            data-entered={(step && !step.statesBefore.includes(state)) || undefined}
            onClick={() => onAsk(state)}
          >
            {state}
          </button>
        ))}
      </div>
      <Fields title="Event" fields={step?.data} />
      <Fields title="Context" fields={context} replaced={step?.replaced} />
    </section>
  );
}

interface FieldsProps {
  readonly title: string;
  readonly fields: JsonObject | undefined;
  readonly replaced?: JsonObject;
}

function Fields({ title, fields = {}, replaced = {} }: FieldsProps): ReactElement | null {
  const keys = Object.keys({ ...fields, ...replaced });
  if (keys.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <dl>
        {keys.map((key) => (
          <div key={key}>
            <dt>{key}</dt>
            <dd>
              {key in replaced ? (
                <>
                  <del>{valueText(replaced[key])}</del> <ins>{valueText(fields[key])}</ins>
                </>
              ) : (
                valueText(fields[key])
              )}
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}
