import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect } from "vitest";
import type { Troupe } from "./troupe.js";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const BETWEEN = "-- next block --";

/** A page's examples in one language: the code blocks that say what they print. */
export function blocks(page: string, language: string) {
  const text = readFileSync(join(CHECKOUT, page), "utf8");
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "gms"))]
    .map(([, code]) => code!)
    .filter((code) => code.includes(" prints: "));
}

/** Runs a program in the project, and returns its output. It must write no error. */
export async function runExample(t: Troupe, program: string, ...args: string[]) {
  const { stdout, stderr } = await promisify(execFile)(program, args, { cwd: t.project, env: t.env });
  expect(stderr).toBe("");
  return stdout;
}

/** Each comment that starts with "prints:" has its words in the output. */
export function expectPrinted(block: string, output: string) {
  const promised = [...block.matchAll(/(?:#|\/\/) prints: (.*)/g)].map(([, text]) => text!);
  for (const text of promised)
    expect(output).toMatch(new RegExp(`(?<!\\w)${text.replace(/\W/g, "\\$&")}(?!\\w)`));
}

/** Runs a page's `sh` blocks in one shell, in order. */
export async function runShellExamples(t: Troupe, page: string) {
  const examples = blocks(page, "sh");
  const output = await runExample(t, "bash", "-eo", "pipefail", "-c", examples.join(`echo ${BETWEEN}\n`));
  for (const [index, block] of examples.entries()) expectPrinted(block, output.split(BETWEEN)[index]!);
}
