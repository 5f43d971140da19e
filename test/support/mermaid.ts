// Writes a statechart as Markdown: Mermaid for the arrows, and a table for what a diagram would crowd.
import { transitionLabel } from "../../proto/actor-view.js";
import { type Chart, type ChartState, StateKind } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { isWithin } from "../../web/inspector/history.js";

const node = (id: string) => `s_${id.replaceAll(".", "_")}`;
const code = (text: string) => (text ? `\`${text}\`` : "");

/** A parallel machine gets a section for each region, since one picture of them all is unreadable. */
export function chartMarkdown(chart: Chart): string {
  const root = chart.states[0]!;
  if (root.kind !== StateKind.PARALLEL) return `## ${chart.id}\n\n${section(chart, root)}`;
  const regions = childrenOf(chart, root).map(
    (region) => `### ${chart.id}: ${region.id}\n\n${section(chart, region)}`,
  );
  const own = table(
    { ...chart, states: [root], transitions: chart.transitions.filter((t) => !t.sourceId) },
    root,
  );
  return [`## ${chart.id}\n\nAll of its regions are active at once.\n`, own, ...regions]
    .filter(Boolean)
    .join("\n");
}

function childrenOf(chart: Chart, parent: ChartState) {
  return chart.states.filter(({ parentId }) => parentId === parent.id);
}

function section(chart: Chart, top: ChartState): string {
  return [diagram(chart, top), table(chart, top)].filter(Boolean).join("\n");
}

function diagram(chart: Chart, top: ChartState): string {
  if (childrenOf(chart, top).length === 0) return "";
  const arrows = new Map<string, string[]>();
  const withAny = new Set<string>();
  for (const { sourceId, targetIds, event, guard } of chart.transitions) {
    for (const target of targetIds.filter((id) => isWithin(id, top.id))) {
      // Mermaid cannot draw an arrow from a state into its own child.
      const inward = target !== sourceId && isWithin(target, sourceId);
      const owner = isWithin(sourceId, top.id) ? sourceId : top.id;
      if (inward) withAny.add(owner);
      const arrow = `${inward ? `any_${node(owner)}` : node(sourceId)} --> ${node(target)}`;
      arrows.set(arrow, [...(arrows.get(arrow) ?? []), guard ? `${event} [${guard}]` : event]);
    }
  }
  const body = (parent: ChartState): string[] => [
    ...(withAny.has(parent.id) ? [`state "(any)" as any_${node(parent.id)}`] : []),
    ...childrenOf(chart, parent).flatMap((state, index) => {
      const inner = body(state).map((line) => `  ${line}`);
      const declared = `state "${state.id.split(".").at(-1)}" as ${node(state.id)}`;
      return [
        ...(parent.kind === StateKind.PARALLEL && index > 0 ? ["--"] : []),
        ...(inner.length > 0 ? [`${declared} {`, ...inner, "}"] : [declared]),
        ...(state.initial ? [`[*] --> ${node(state.id)}`] : []),
        ...(state.kind === StateKind.FINAL ? [`${node(state.id)} --> [*]`] : []),
      ];
    }),
  ];
  const lines = [...body(top), ...[...arrows].map(([arrow, labels]) => `${arrow}: ${labels.join("<br>")}`)];
  return `\`\`\`mermaid\nstateDiagram-v2\n${lines.map((line) => `  ${line}\n`).join("")}\`\`\`\n`;
}

function table(chart: Chart, top: ChartState): string {
  const rows = chart.states
    .filter(({ id }) => isWithin(id, top.id))
    .flatMap(({ id, description, entry, exit, invokes }) => {
      const name = code(id) || "any";
      const own = Object.entries({ entry, exit, invoke: invokes })
        .filter(([, names]) => names.length > 0)
        .map(([when, names]) => code(`${when} / ${names.join(", ")}`));
      return [
        ...(description || own.length > 0 ? [[name, own.join(" "), "", description]] : []),
        ...chart.transitions
          .filter(
            (t) => t.sourceId === id && (t.description || t.actions.length > 0 || t.targetIds.length === 0),
          )
          .map((t) => [name, code(transitionLabel(t)), t.targetIds.map(code).join(", "), t.description]),
      ];
    });
  if (rows.length === 0) return "";
  // Aligned as the formatter would, so that it leaves the file alone.
  const header = ["In", "On", "To", "Meaning"];
  const widths = header.map((_, column) =>
    Math.max(3, ...[header, ...rows].map((row) => row[column]!.length)),
  );
  return [header, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column]!)).join(" | ")} |\n`)
    .join("");
}
