import type { ElkPoint } from "elkjs/lib/elk-api.js";
import { memo, type NamedExoticComponent, type ReactElement } from "react";
import { type ChartTransition, StateKind } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { INSET, LINE_HEIGHT, type Line, TITLE_HEIGHT } from "./chart-graph.js";
import type { Arrow, Box, Drawing } from "./chart-layout.js";
import { isWithin } from "./history.js";

interface ShapesProps {
  readonly drawing: Drawing;
  /** The active states, as in Actor.states. */
  readonly states: readonly string[];
  /** The states that the step left, if one is shown. */
  readonly statesBefore: readonly string[] | undefined;
  readonly taken: readonly ChartTransition[] | undefined;
}

/** Pixels. */
const CORNER: number = 6;

/** Memoised, so that panning changes one transform and nothing else. */
export const ChartShapes: NamedExoticComponent<ShapesProps> = memo(
  ({ drawing, states, statesBefore = [], taken = [] }: ShapesProps) => {
    const lit = new Set(taken.map(({ id }) => id));
    const isLit = (arrow: Arrow): boolean => arrow.transitions.some(({ id }) => lit.has(id));
    const mood = ({ state }: Box): string | undefined => {
      if (states.some((leaf) => isWithin(leaf, state?.id))) return "active";
      return statesBefore.some((leaf) => isWithin(leaf, state?.id)) ? "left" : undefined;
    };
    return (
      <>
        <defs>
          {["plain", "taken"].map((name) => (
            <marker
              key={name}
              id={`chart-head-${name}`}
              className={name}
              viewBox="0 0 8 8"
              refX="8"
              refY="4"
              markerWidth="8"
              markerHeight="8"
              markerUnits="userSpaceOnUse"
              orient="auto"
            >
              <path d="M0 0L8 4L0 8z" />
            </marker>
          ))}
        </defs>
        {drawing.boxes.map((box) =>
          box.marker ? (
            <Marker key={box.id} box={box} />
          ) : (
            <State key={box.id} box={box} mood={mood(box)} lit={lit} />
          ),
        )}
        {drawing.arrows
          .toSorted((a, b) => Number(isLit(a)) - Number(isLit(b)))
          .map((arrow) => (
            <g key={arrow.id} className="chart-arrow" data-taken={isLit(arrow) || undefined}>
              <path
                d={roundedPath(arrow.points)}
                markerEnd={`url(#chart-head-${isLit(arrow) ? "taken" : "plain"})`}
              />
              {arrow.label && (
                <>
                  <rect
                    x={arrow.label.x}
                    y={arrow.label.y}
                    width={arrow.label.width}
                    height={arrow.label.height}
                    rx={3}
                  />
                  <Lines x={arrow.label.x + 3} y={arrow.label.y + 1} lines={arrow.label.lines} lit={lit} />
                </>
              )}
            </g>
          ))}
      </>
    );
  },
);

function Marker({ box: { marker, x, y, width, height } }: { box: Box }): ReactElement {
  return (
    <g className={`chart-${marker}`}>
      <rect x={x} y={y} width={width} height={height} rx={height / 2} />
      {marker === "any" && (
        <text x={x + width / 2} y={y + height / 2}>
          any
        </text>
      )}
    </g>
  );
}

function State({ box, mood, lit }: { box: Box; mood: string | undefined; lit: Set<string> }): ReactElement {
  const { state, x, y, width, height, title, lines, leaf, region } = box;
  const kind = StateKind[state?.kind ?? StateKind.ATOMIC].toLowerCase();
  return (
    <g
      className={`chart-state ${kind}`}
      data-state={state?.id}
      data-mood={mood}
      data-leaf={leaf || undefined}
      data-region={region || undefined}
    >
      {state?.description && <title>{state.description}</title>}
      <rect x={x} y={y} width={width} height={height} rx={CORNER} />
      {kind === "final" && <rect x={x + 3} y={y + 3} width={width - 6} height={height - 6} rx={CORNER - 2} />}
      <text className="title" x={x + INSET} y={y + TITLE_HEIGHT / 2}>
        {title}
      </text>
      <Lines x={x + INSET} y={y + TITLE_HEIGHT - 2} lines={lines} lit={lit} />
    </g>
  );
}

function Lines({
  x,
  y,
  lines,
  lit,
}: {
  x: number;
  y: number;
  lines: readonly Line[];
  lit: Set<string>;
}): ReactElement[] {
  return lines.map(({ text, transition, detail }, row) => (
    <text
      key={`${transition?.id} ${text}`}
      x={x}
      y={y + (row + 0.5) * LINE_HEIGHT}
      className={detail ? "detail" : undefined}
      data-taken={lit.has(transition?.id ?? "") || undefined}
    >
      {transition?.description && <title>{transition.description}</title>}
      {text}
    </text>
  ));
}

function roundedPath(points: readonly ElkPoint[]): string {
  const toward = (from: ElkPoint, to: ElkPoint): string => {
    const share = Math.min(0.5, CORNER / (Math.hypot(to.x - from.x, to.y - from.y) || 1));
    return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
  };
  return points
    .map((point, index) => {
      const [previous, next] = [points[index - 1], points[index + 1]];
      if (!previous || !next) return `${previous ? "L" : "M"}${point.x} ${point.y}`;
      return `L${toward(point, previous)}Q${point.x} ${point.y} ${toward(point, next)}`;
    })
    .join("");
}
