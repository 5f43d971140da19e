// Turns a statechart into the graph that ELK lays out: what is a box, what is an arrow, and how large.
import type { ElkExtendedEdge, ElkLabel, ElkNode, LayoutOptions } from "elkjs/lib/elk-api.js";
import { transitionLabel } from "../../proto/actor-view.js";
import {
  type Chart,
  type ChartState,
  type ChartTransition,
  StateKind,
} from "../../proto/gen/troupe/v1/inspect_pb.js";

/** Pixels. The chart's text is 12 px monospace, so it can be measured without a browser. */
export const CHAR_WIDTH: number = 7.25;
export const LINE_HEIGHT: number = 16;
export const TITLE_HEIGHT: number = 28;
export const INSET: number = 10;

/** The width of the frame that a chart usually gets, over its height. */
export const ASPECT_RATIO: number = 1.7;

/** One line of text, and the transition that it belongs to, if any. */
export interface Line {
  readonly text: string;
  readonly transition?: ChartTransition;
  /** Whether it is a guard or an action under an event's name. */
  readonly detail?: boolean;
}

export interface GraphNode extends ElkNode {
  /** Absent on the two markers. */
  readonly state?: ChartState;
  /** A dot for where a state starts, or the source of arrows that leave from any state beside it. */
  readonly marker?: "initial" | "any";
  readonly title: string;
  readonly lines: readonly Line[];
  children: GraphNode[];
  edges: GraphEdge[];
}

export interface GraphEdge extends ElkExtendedEdge {
  readonly transitions: ChartTransition[];
  labels?: (ElkLabel & { lines: Line[] })[];
}

const LAYERED: LayoutOptions = {
  "elk.algorithm": "layered",

  "elk.edgeRouting": "ORTHOGONAL",
  "elk.layered.cycleBreaking.strategy": "DEPTH_FIRST",
  "elk.layered.nodePlacement.strategy": "NETWORK_SIMPLEX",
  "elk.layered.spacing.nodeNodeBetweenLayers": "14",
  "elk.layered.spacing.edgeNodeBetweenLayers": "12",
  "elk.spacing.nodeNode": "18",
  "elk.spacing.edgeEdge": "12",
  "elk.spacing.edgeNode": "12",
  "elk.spacing.edgeLabel": "3",
};

/** A label beside an arrow could be read as its neighbour's. */
const ON_THE_ARROW: LayoutOptions = { "elk.edgeLabels.inline": "true" };

/** Parallel regions with no arrow between them are packed into the shape of a wide panel. */
const PACKED: LayoutOptions = {
  "elk.algorithm": "rectpacking",
  "elk.hierarchyHandling": "SEPARATE_CHILDREN",
  "elk.aspectRatio": String(ASPECT_RATIO),
  "elk.spacing.nodeNode": "12",
};

export function chartGraph(chart: Chart, direction: "RIGHT" | "DOWN"): GraphNode {
  const nodes = new Map(chart.states.map((state) => [state.id, stateNode(chart, state)]));
  const node = (id: string): GraphNode => nodes.get(id) as GraphNode;
  const lineage = (id: string | undefined): string[] =>
    id === undefined ? [] : [...lineage(node(id).state?.parentId), id];
  const crossed = new Set<string>();

  function marker(parent: GraphNode, kind: "initial" | "any"): string {
    const id = `${kind}:${parent.id}`;
    const size = kind === "any" ? { width: 40, height: 20 } : { width: 10, height: 10 };
    if (!parent.children.some((child) => child.id === id)) {
      parent.children.push({ id, marker: kind, title: "", lines: [], children: [], edges: [], ...size });
    }
    return id;
  }

  /** Transitions between the same two boxes share an arrow. */
  function connect(owner: GraphNode, source: string, target: string, transition?: ChartTransition): void {
    const id = `${source}>${target}`;
    const known = owner.edges.find((edge) => edge.id === id);
    const edge: GraphEdge = known ?? { id, sources: [source], targets: [target], transitions: [] };
    if (!known) owner.edges.push(edge);
    if (!transition) return;
    edge.transitions.push(transition);
    const lines = edge.transitions.flatMap(arrowLines);
    // ELK skips a label that has no text.
    edge.labels = [
      {
        text: id,
        lines,
        width: widthOf(lines) + 6,
        height: lines.length * LINE_HEIGHT + 2,
        layoutOptions: ON_THE_ARROW,
      },
    ];
  }

  for (const { id, parentId, initial } of chart.states) {
    if (parentId === undefined) continue;
    if (initial) connect(node(parentId), marker(node(parentId), "initial"), node(id).id);
    node(parentId).children.push(node(id));
  }
  for (const transition of chart.transitions) {
    for (const target of transition.targetIds) {
      const from = lineage(transition.sourceId);
      const above = lineage(target).slice(0, -1);
      if (above.includes(transition.sourceId)) {
        const inside = above.slice(from.length - 1).map(node);
        const owner =
          inside.find(({ state }) => state?.kind !== StateKind.PARALLEL) ?? node(transition.sourceId);
        crossed.add(owner.id);
        connect(owner, marker(owner, "any"), node(target).id, transition);
      } else {
        const owner = node(above.findLast((id) => from.includes(id)) ?? "");
        crossed.add(owner.id);
        connect(owner, node(transition.sourceId).id, node(target).id, transition);
      }
    }
  }

  /** ELK routes an arrow through nested boxes only if it lays them all out as one graph. */
  function arrange(parent: GraphNode, joined: boolean): void {
    if (parent.children.length === 0) return;
    const packed = parent.state?.kind === StateKind.PARALLEL && !joined && !crossed.has(parent.id);
    const top = TITLE_HEIGHT + parent.lines.length * LINE_HEIGHT + 6;
    parent.layoutOptions = {
      ...(packed
        ? PACKED
        : { ...LAYERED, "elk.direction": direction, "elk.hierarchyHandling": "INCLUDE_CHILDREN" }),
      "elk.padding": `[top=${top},left=12,bottom=12,right=12]`,
      "elk.nodeSize.constraints": "MINIMUM_SIZE",
      // Within one layered graph, ELK turns a nested box's minimum size along with the direction.
      "elk.nodeSize.minimum":
        direction === "DOWN" && !packed
          ? `(${parent.height},${parent.width})`
          : `(${parent.width},${parent.height})`,
    };
    for (const child of parent.children) arrange(child, !packed);
  }
  arrange(node(""), false);
  return node("");
}

function stateNode(chart: Chart, state: ChartState): GraphNode {
  const title = state.id.split(".").at(-1) || chart.id;
  const actions = (label: string, names: string[]): Line[] =>
    names.length > 0 ? [{ text: `${label} / ${names.join(", ")}`, detail: true }] : [];
  const lines: Line[] = [
    ...actions("entry", state.entry),
    ...actions("exit", state.exit),
    ...actions("invoke", state.invokes),
    ...chart.transitions
      .filter(({ sourceId, targetIds }) => sourceId === state.id && targetIds.length === 0)
      .map((transition) => ({ text: transitionLabel(transition), transition })),
  ];
  return {
    id: `state:${state.id}`,
    state,
    title,
    lines,
    children: [],
    edges: [],
    width: Math.max(widthOf(lines), (title.length + 1) * CHAR_WIDTH) + 2 * INSET,
    height: TITLE_HEIGHT + (lines.length > 0 ? lines.length * LINE_HEIGHT + 6 : 0),
  };
}

/** An arrow's label is stacked, because width is what a chart runs out of. */
function arrowLines(transition: ChartTransition): Line[] {
  const details = [
    transition.guard && `[${transition.guard}]`,
    ...transition.actions.map((name) => `/ ${name}`),
  ];
  return [
    { text: transition.event, transition },
    ...details.filter(Boolean).map((text) => ({ text: ` ${text}`, transition, detail: true })),
  ];
}

function widthOf(lines: readonly Line[]): number {
  return Math.max(0, ...lines.map(({ text }) => text.length)) * CHAR_WIDTH;
}
