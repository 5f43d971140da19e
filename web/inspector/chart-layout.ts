import type { ELK, ElkPoint } from "elkjs/lib/elk-api.js";
import { type Chart, type ChartTransition, StateKind } from "../../proto/gen/troupe/v1/inspect_pb.js";
import {
  ASPECT_RATIO,
  chartGraph,
  type GraphNode,
  LINE_HEIGHT,
  type Line,
  TITLE_HEIGHT,
} from "./chart-graph.js";

export interface Rect {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

export type Box = Rect &
  Pick<GraphNode, "id" | "state" | "marker" | "title" | "lines"> & {
    readonly leaf: boolean /** Whether it is one of a parallel state's regions. */;
    readonly region: boolean;
  };

export interface Arrow {
  readonly id: string;
  readonly points: readonly ElkPoint[];
  readonly transitions: readonly ChartTransition[];
  readonly label: (Rect & { readonly lines: readonly Line[] }) | undefined;
}

/** A chart ready to draw, all in the root's coordinates. Boxes come before those inside them. */
export interface Drawing {
  readonly bounds: Rect;
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

/** Arrows that run down cross the titles of nested states, so that direction must be clearly better. */
const DOWN_HANDICAP: number = 1.3;

/** Lays the chart out both across and down, and keeps the one that can be shown larger. */
export async function layOut(chart: Chart, elk: ELK): Promise<Drawing> {
  const across = flatten((await elk.layout(chartGraph(chart, "RIGHT"))) as GraphNode);
  const down = flatten((await elk.layout(chartGraph(chart, "DOWN"))) as GraphNode);
  const span = ({ bounds }: Drawing): number => Math.max(bounds.width, bounds.height * ASPECT_RATIO);
  return span(down) * DOWN_HANDICAP < span(across) ? down : across;
}

function flatten(root: GraphNode): Drawing {
  const boxes = new Map<string, Box>();
  const arrows: Arrow[] = [];

  function place(node: GraphNode, origin: ElkPoint): void {
    const { id, state, marker, title, lines, children } = node;
    const region = boxes.get(`state:${state?.parentId}`)?.state?.kind === StateKind.PARALLEL;
    const box = {
      region,
      ...shifted(node, origin),
      id,
      state,
      marker,
      title,
      lines,
      leaf: children.length === 0 && !region,
    };
    boxes.set(id, box);
    for (const child of children) place(child, box);
    for (const { id, container, sections = [], labels = [], transitions } of node.edges) {
      const base = boxes.get(container ?? "") ?? box;
      const points = sections.flatMap((part) => [part.startPoint, ...(part.bendPoints ?? []), part.endPoint]);
      arrows.push({
        id,
        transitions,
        points: points.map(({ x, y }) => ({ x: x + base.x, y: y + base.y })),
        label: labels[0] && { ...shifted(labels[0], base), lines: labels[0].lines },
      });
    }
  }
  place(root, { x: 0, y: 0 });
  return { bounds: shifted(root, { x: 0, y: 0 }), boxes: [...boxes.values()], arrows };
}

function shifted({ x = 0, y = 0, width = 0, height = 0 }: Partial<Rect>, origin: ElkPoint): Rect {
  return { x: x + origin.x, y: y + origin.y, width, height };
}

/** What the camera frames. If it cannot all be shown readably, `heart` is put in the middle. */
export interface Subject extends Rect {
  readonly heart?: ElkPoint;
}

/** A transition's label and its two ends, with its event's name as the heart. */
export function subjectOf({ boxes, arrows }: Drawing, { id }: ChartTransition): Subject | undefined {
  const isOwn = ({ transition }: Line): boolean => transition?.id === id;
  const arrow = arrows.find(({ label }) => label?.lines.some(isOwn));
  const text = arrow?.label ?? boxes.find(({ lines }) => lines.some(isOwn));
  if (!text) return undefined;
  const rects: Rect[] = [text, ...boxes.filter((box) => arrow?.id.split(">").includes(box.id))];
  const x = Math.min(...rects.map((rect) => rect.x));
  const y = Math.min(...rects.map((rect) => rect.y));
  return {
    x,
    y,
    width: Math.max(...rects.map((rect) => rect.x + rect.width)) - x,
    height: Math.max(...rects.map((rect) => rect.y + rect.height)) - y,
    heart: {
      x: text.x + text.width / 2,
      y: text.y + (arrow ? 0 : TITLE_HEIGHT) + text.lines.findIndex(isOwn) * LINE_HEIGHT,
    },
  };
}
