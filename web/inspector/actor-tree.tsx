import type { ReactElement } from "react";
import { STATUS_WORDS, shortName, treeRows } from "../../proto/actor-view.js";
import { type Actor, ActorStatus, type Chart, StateKind } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { type History, isWithin } from "./history.js";
import { useList } from "./use-list.js";

interface ActorTreeProps {
  readonly history: History;
  /** Empty for all actors. */
  readonly selectedId: string;
  onSelect(id: string): void;
}

/** Under each parent. The timeline still has the steps of the older ones. */
const ENDED_SHOWN: number = 2;

export function ActorTree({ history, selectedId, onSelect }: ActorTreeProps): ReactElement {
  const actors = [...history.actors.values()];
  const ended = actors.filter(({ status }) => status !== ActorStatus.ACTIVE);
  const recent = new Map<string, Actor[]>();
  for (const actor of ended)
    recent.set(actor.parentId, [...(recent.get(actor.parentId) ?? []), actor].slice(-ENDED_SHOWN));
  const isRecent = (actor: Actor): boolean => recent.get(actor.parentId)?.includes(actor) ?? false;
  const rows = treeRows(
    actors.filter(
      (actor) => actor.status === ActorStatus.ACTIVE || actor.id === selectedId || isRecent(actor),
    ),
  );
  const ids = ["", ...rows.map(({ actor }) => actor.id)];
  const { list, row } = useList(ids.length, ids.indexOf(selectedId), (index) => onSelect(ids[index] ?? ""));
  return (
    <div className="actor-tree" role="tree" aria-label="Actors" {...list}>
      <div role="treeitem" tabIndex={-1} aria-level={1} {...row(0)}>
        <b>All actors</b>
        <span className="actor-states">{actors.length - ended.length}</span>
      </div>
      {rows.map(({ actor, depth }, index) => (
        <div
          key={actor.id}
          role="treeitem"
          tabIndex={-1}
          aria-level={depth + 1}
          title={`${actor.id}\n${actor.states.join("\n")}`}
          style={{ paddingLeft: 10 + depth * 12 }}
          {...row(index + 1)}
        >
          <i data-status={ActorStatus[actor.status]} />
          <b>{actor.machine}</b> <code>{shortName(actor)}</code>{" "}
          <span className="actor-states">
            {actor.status === ActorStatus.FAILED
              ? STATUS_WORDS[actor.status]
              : summary(actor, history.charts.get(actor.machine))}
          </span>
        </div>
      ))}
    </div>
  );
}

/** An actor's state in a few words: of parallel regions, only those that have left their first state. */
function summary({ states }: Actor, chart: Chart | undefined): string {
  const compound = new Set(chart?.states.flatMap(({ id, kind }) => (kind === StateKind.COMPOUND ? id : [])));
  const later =
    chart?.states.filter(({ parentId, initial }) => compound.has(parentId as string) && !initial) ?? [];
  const notable = states.filter((leaf) => later.some(({ id }) => isWithin(leaf, id)));
  return (notable.length > 0 ? notable : states).map((leaf) => leaf.split(".").at(-1)).join(", ");
}
