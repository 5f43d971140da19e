// The recordings of agents' tool-heavy turns, in asciicast v2.

import { readFileSync } from "node:fs";

export const CASTS = ["claude", "claude-inline", "codex", "codex-inline", "gemini"];

export function readCast(name: string) {
  const file = new URL(`../fixtures/captures/${name}.cast`, import.meta.url);
  const [header, ...lines] = readFileSync(file, "utf8").trim().split("\n");
  const { width, height } = JSON.parse(header!);
  const entries: [seconds: number, kind: string, data: string][] = lines.map((line) => JSON.parse(line));
  return {
    size: { cols: width as number, rows: height as number },
    output: entries
      .filter(([, kind]) => kind === "o")
      .map(([seconds, , data]) => ({ ms: Math.round(seconds * 1000), bytes: Buffer.from(data) })),
    /** When the user first typed. */
    firstInputMs: entries.find(([, kind]) => kind === "i")![0] * 1000,
  };
}

/** Each recording with its output in one piece. */
export function captures() {
  return CASTS.map((name) => {
    const { size, output } = readCast(name);
    return { name, ...size, bytes: Buffer.concat(output.map(({ bytes }) => bytes)) };
  });
}
