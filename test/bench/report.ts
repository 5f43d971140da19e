import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { cpus, release, totalmem, type } from "node:os";
import { type Program, program } from "../support/programs.js";
import { type Figure, judge, type Target, type Unit } from "./figures.js";

const PAGE = new URL("../../docs/performance.md", import.meta.url);
const MARKED = /(<!-- results -->\n)[\s\S]*(<!-- \/results -->)/;

/** The hardware, and the versions of what took part. */
export function describeMachine(programs: Program[]) {
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const versions = programs.map((name) => {
    const flag = name === "tmux" ? "-V" : "--version";
    return `${name} ${execFileSync(program(name), [flag], { stdio: "pipe" })
      .toString()
      .match(/\d[\w.]*/)}`;
  });
  return {
    hardware: `${cpus().length} cores of ${cpus()[0]?.model.trim()}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()} ${release().split("-")[0]} on ${process.arch}`,
    versions: [`Troupe ${version}`, `Node ${process.versions.node}`, ...versions].join(", "),
  };
}

export function markdown(figures: Figure[], machine: ReturnType<typeof describeMachine>) {
  const rows = [
    ["Work", "Troupe", "Best peer", "Ratio", "Target", "Met", "Other peers"],
    ["---", "--:", "---", "--:", "---", "---", "---"],
    ...figures.map(cells),
  ];
  const table = rows.map((row) => `| ${row.join(" | ")} |`).join("\n");
  return `${table}\n\nMeasured on ${machine.hardware}, with ${machine.versions}.\n`;
}

export function writeIntoDocs(results: string) {
  const page = readFileSync(PAGE, "utf8");
  if (!MARKED.test(page)) throw new Error("docs/performance.md has lost its results markers");
  writeFileSync(
    PAGE,
    page.replace(MARKED, (_, start, end) => `${start}\n${results}\n${end}`),
  );
}

function cells(figure: Figure) {
  const { work, unit, troupe, peers, target } = figure;
  const { best, ratio, met } = judge(figure);
  const peer = (name: string) => `${amount(peers[name]!, unit)} (${name})`;
  return [
    work,
    amount(troupe, unit),
    best ? peer(best) : "",
    ratio === undefined || !Number.isFinite(ratio) ? "" : `${ratio.toFixed(2)}x`,
    target ? goal(target, unit) : "",
    met === undefined ? "" : met ? "yes" : "**no**",
    Object.keys(peers)
      .filter((name) => name !== best)
      .map(peer)
      .join(", "),
  ];
}

function goal(target: Target, unit: Unit) {
  if ("under" in target) return `under ${amount(target.under, unit)}`;
  if ("within" in target) return `at most ${target.within} times its ${unit === "ms" ? "time" : "size"}`;
  return `${target.better}x`;
}

function amount(value: number, unit: Unit): string {
  if (Number.isNaN(value)) return "failed";
  const [scaled, name] = unit === "ms" && value >= 1000 ? [value / 1000, "s"] : [value, unit];
  return `${Number(scaled.toPrecision(3))}${name.startsWith("%") ? "" : " "}${name}`;
}
