import type { ELK, ElkPoint } from "elkjs/lib/elk-api.js";
import type { Chart, ChartTransition } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { chartGraph, type GraphNode, type Line } from "./chart-graph.js";

export interface Rect {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

export type Box = Rect &
  Pick<GraphNode, "id" | "state" | "marker" | "title" | "lines"> & { readonly leaf: boolean };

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

export async function layOut(chart: Chart, elk: ELK): Promise<Drawing> {
  const root = (await elk.layout(chartGraph(chart))) as GraphNode;
  const boxes = new Map<string, Box>();
  const arrows: Arrow[] = [];

  function place(node: GraphNode, origin: ElkPoint): void {
    const { id, state, marker, title, lines, children } = node;
    const box = { ...shifted(node, origin), id, state, marker, title, lines, leaf: children.length === 0 };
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

/** The smallest rectangle around the labels and the two ends of a transition. */
export function extentOf({ boxes, arrows }: Drawing, transition: ChartTransition): Rect | undefined {
  const own = arrows.filter((arrow) => arrow.transitions.some(({ id }) => id === transition.id));
  const ends = own.length > 0 ? [] : [transition.sourceId];
  const rects: Rect[] = [
    ...own.flatMap(({ label }) => label ?? []),
    ...boxes.filter(
      ({ id, state }) =>
        (state && ends.includes(state.id)) || own.some((arrow) => arrow.id.split(">").includes(id)),
    ),
  ];
  if (rects.length === 0) return undefined;
  const x = Math.min(...rects.map((rect) => rect.x));
  const y = Math.min(...rects.map((rect) => rect.y));
  const right = Math.max(...rects.map((rect) => rect.x + rect.width));
  const bottom = Math.max(...rects.map((rect) => rect.y + rect.height));
  return { x, y, width: right - x, height: bottom - y };
}
