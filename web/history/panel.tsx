import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import { Play, X } from "lucide-react";
import {
  type KeyboardEvent,
  type ReactElement,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { errorMessage } from "../../proto/errors.js";
import { RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { KIB, MAX_REASON_CHARS } from "../../proto/limits.js";
import { useStore } from "../store.js";
import { IconButton } from "../ui/icon-button.js";
import type { PaneProps } from "../ui/pane.js";
import { type Output, readOutput } from "./actions.js";
import { factsOf, ResultIcon, textOf } from "./describe.js";
import { openReplay, toggleHistory } from "./open.js";
import { RecordActions, type RecordProps } from "./record-actions.js";
import { RecordList } from "./record-list.js";

/** What a browser lays out without a noticeable wait. */
const MAX_SHOWN_CHARS: number = 128 * KIB;

/** The ledger's commands and turns. It is not modal, so that a copy's outcome shows beside it. */
export default function Panel({ workspace, tab, opened }: PaneProps & { opened?: bigint }): ReactElement {
  const sessionId = useStore(tab.local, ({ session }) => session?.id ?? tab.sessionId);
  const projectId = useStore(tab.local, ({ session }) => session?.projectId);
  const [text, setText] = useState("");
  const [failed, setFailed] = useState(false);
  const [wide, setWide] = useState(false);
  const [openId, setOpenId] = useState(opened);
  const element = useRef<HTMLElement>(null);
  const list = useMemo(
    () =>
      new RecordList(tab.services.connection, { ...(wide ? { projectId } : { sessionId }), text, failed }),
    [tab, sessionId, projectId, wide, text, failed],
  );
  const { records, more, loading, error } = useStore(list.state, (state) => state);
  const entries = records.filter(({ kind }) => kind === RecordKind.COMMAND || kind === RecordKind.TURN);
  const oldest = records.at(-1)?.id;

  useEffect(() => {
    void list.loadMore();
    return () => list.close();
  }, [list]);
  useEffect(() => {
    if (openId !== undefined && oldest !== undefined && openId < oldest && !wide) void list.loadMore();
  }, [list, openId, oldest, wide]);
  useLayoutEffect(() => element.current?.querySelector("input")?.focus(), []);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Escape") toggleHistory(tab);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input[type=text], .entry-head")];
    const index = stops.indexOf(event.target as HTMLElement);
    if (!step || index < 0) return;
    event.preventDefault();
    stops[index + step]?.focus();
  };

  return (
    <section ref={element} className="history-panel" aria-label="History" onKeyDown={onKeyDown}>
      <div className="history-head">
        <input
          type="text"
          aria-label="Find a command or a reason"
          placeholder="Find a command or a reason"
          maxLength={MAX_REASON_CHARS}
          spellCheck={false}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <IconButton icon={X} label="Close history" onClick={() => toggleHistory(tab)} />
      </div>
      <div className="history-head">
        <label>
          <input type="checkbox" checked={failed} onChange={() => setFailed(!failed)} /> Failed
        </label>
        <label>
          <input type="checkbox" checked={wide} onChange={() => setWide(!wide)} /> Whole project
        </label>
        <IconButton icon={Play} label="Replay session" labelled onClick={() => openReplay(sessionId)} />
      </div>
      <div className="entries">
        <ul>
          {entries.map((record) => (
            <li key={record.id}>
              <button
                type="button"
                className="entry-head"
                aria-expanded={record.id === openId}
                onClick={() => setOpenId(record.id === openId ? undefined : record.id)}
              >
                <ResultIcon record={record} size={13} />
                <code className="clipped">{textOf(record)}</code>
                <span className="entry-facts clipped">
                  {factsOf(record)} · {timestampDate(record.startTime as Timestamp).toLocaleString()}
                </span>
              </button>
              {record.id === openId && <Details workspace={workspace} tab={tab} record={record} />}
            </li>
          ))}
        </ul>
        <p className="aside" role="status">
          {error ||
            (entries.length === 0 && !more && (text || failed ? "No command fits." : "No command yet."))}
        </p>
        {more && records.length > 0 && (
          <button type="button" className="button" aria-busy={loading} onClick={() => void list.loadMore()}>
            Older
          </button>
        )}
      </div>
    </section>
  );
}

function Details({ workspace, tab, record }: RecordProps): ReactElement {
  const [output, setOutput] = useState<Output>();
  const [error, setError] = useState("");
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    let wanted = true;
    readOutput(tab.services.connection, record, MAX_SHOWN_CHARS).then(
      (read) => wanted && setOutput(read),
      (failure) => wanted && setError(errorMessage(failure)),
    );
    return () => {
      wanted = false;
    };
  }, [tab, record]);
  useLayoutEffect(() => {
    if (output) element.current?.parentElement?.scrollIntoView({ block: "nearest" });
  }, [output]);

  const { text, cause, directory, branch, commit, endTime, outputExpired } = record;
  const facts = {
    Command: text,
    Reason: cause?.reason,
    Directory: directory,
    Branch: branch,
    Commit: commit,
  };
  const notes = [
    (outputExpired || output?.expired) && "Some or all of its output is no longer retained.",
    error && !outputExpired && `Its output cannot be read: ${error}.`,
    output?.cut && "This is the start of a longer output.",
    output?.text === "" && !output.expired && "It printed nothing.",
    output && !endTime && "It still runs. This is its output so far.",
  ];
  return (
    <div ref={element} className="entry-details">
      <dl>
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{name === "Command" && record.kind === RecordKind.TURN ? "Prompt" : name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      <div className="entry-actions">
        <RecordActions workspace={workspace} tab={tab} record={record} labelled />
      </div>
      {output?.text && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do.
        <section className="entry-output" aria-label="Output" tabIndex={0}>
          <pre>{output.text}</pre>
        </section>
      )}
      <p className="aside">{notes.filter(Boolean).join(" ")}</p>
    </div>
  );
}
