import { useSelector } from "@xstate/react";
import { ScrollText } from "lucide-react";
import type { LazyExoticComponent } from "react";
import { lazy, type ReactElement, useEffect, useState } from "react";
import { Outcome } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { useStore } from "../store.js";
import { Deferred } from "../ui/deferred.js";
import { IconButton, keepFocus } from "../ui/icon-button.js";
import type { PaneProps } from "../ui/pane.js";
import { panels } from "../ui/panels.js";
import { CommandMarks } from "./command-marks.js";
import { authorOf, factsOf, ResultIcon, resultOf, textOf, toneOf } from "./describe.js";
import { RecordActions } from "./record-actions.js";
import "./history.css";

const Panel: LazyExoticComponent<typeof import("./panel.js").default> = lazy(() => import("./panel.js"));

/** What floats over a pane's terminal: its commands' marks, and the history panel. */
export function History({ workspace, tab }: PaneProps): ReactElement {
  const renderer = useStore(tab.local, ({ view }) => view?.renderer);
  const sessionId = useSelector(tab.actor, ({ context }) => context.sessionId);
  const panel = useStore(panels, ({ history }) => (history?.tab === tab ? history : undefined));
  const [marks, setMarks] = useState<CommandMarks>();
  useEffect(() => {
    const opened = renderer && sessionId ? new CommandMarks(tab, renderer, sessionId) : undefined;
    setMarks(opened);
    return () => opened?.close();
  }, [tab, renderer, sessionId]);

  return (
    <>
      {marks && <Marks workspace={workspace} tab={tab} owner={marks} />}
      {panel && (
        <Deferred workspace={workspace}>
          <Panel key={`${panel.recordId}`} workspace={workspace} tab={tab} opened={panel.recordId} />
        </Deferred>
      )}
    </>
  );
}

/** The keyboard reaches a mark by jumping, so they are not in the tab order. */
function Marks({ workspace, tab, owner }: PaneProps & { owner: CommandMarks }): ReactElement {
  const { marks, picked } = useStore(owner.state, (state) => state);
  const current = marks.find(({ record }) => record.startOffset === picked)?.record;
  return (
    <div className="marks">
      {marks.map(({ record, top, height, roomy }) => {
        const { id, outcome, startOffset, cause } = record;
        const facts = factsOf(record);
        const note = [outcome !== Outcome.SUCCEEDED && resultOf(record), authorOf(record)];
        const isPicked = record === current;
        return (
          <div
            key={id}
            className="mark"
            data-tone={toneOf(record)}
            data-picked={isPicked}
            style={{ top, height }}
          >
            <button
              type="button"
              className="dot"
              tabIndex={-1}
              aria-label={`${textOf(record)}: ${facts}`}
              aria-expanded={isPicked}
              title={[facts, cause?.reason].filter(Boolean).join("\n")}
              onMouseDown={keepFocus}
              onClick={() => owner.pick(isPicked ? undefined : startOffset)}
            >
              <ResultIcon record={record} size={10} />
            </button>
            {roomy && !isPicked && (
              <span className="note clipped" aria-hidden>
                {note.filter(Boolean).join(" · ")}
              </span>
            )}
            {isPicked && (
              <div className="mark-tools floating">
                <span className="clipped">{facts}</span>
                <RecordActions workspace={workspace} tab={tab} record={record} />
                <IconButton
                  icon={ScrollText}
                  label="Show in history"
                  onClick={() => panels.update({ history: { tab, recordId: id } })}
                />
              </div>
            )}
          </div>
        );
      })}
      <span className="unseen" aria-live="polite">
        {current && `${textOf(current)}: ${factsOf(current)}`}
      </span>
    </div>
  );
}
