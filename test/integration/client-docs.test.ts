import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterEach, beforeEach, expect, test } from "vitest";
import { Troupe } from "../support/troupe.js";

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const BETWEEN = "-- next block --";

let t: Troupe;
beforeEach(() => {
  t = new Troupe({ config: "[server]\nport = 0\n" });
});
afterEach(() => t.close());

function blocks(page: string, language: string) {
  const text = readFileSync(join(CHECKOUT, "docs", page), "utf8");
  const found = [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "gms"))].map(
    ([, code]) => code!,
  );
  expect(found).not.toEqual([]);
  return found;
}

async function run(program: string, ...args: string[]) {
  const { stdout, stderr } = await promisify(execFile)(program, args, { cwd: t.project, env: t.env });
  expect(stderr).toBe("");
  return stdout;
}

/** Each comment that starts with "prints:" has its words in the output. */
function expectPrinted(block: string, output: string) {
  const promised = [...block.matchAll(/(?:#|\/\/) prints: (.*)/g)].map(([, text]) => text!);
  expect(promised).not.toEqual([]);
  for (const text of promised)
    expect(output).toMatch(new RegExp(`(?<!\\w)${text.replace(/\W/g, "\\$&")}(?!\\w)`));
}

test("the examples of docs/cli.md run, in order", async () => {
  const examples = blocks("cli.md", "sh");
  const outputs = (await run("bash", "-eo", "pipefail", "-c", examples.join(`echo ${BETWEEN}\n`))).split(
    BETWEEN,
  );
  for (const [index, block] of examples.entries()) expectPrinted(block, outputs[index]!);
});

test("the examples of docs/sdk.md run", async () => {
  mkdirSync(join(t.project, "node_modules"));
  symlinkSync(CHECKOUT, join(t.project, "node_modules/troupe"));
  for (const block of blocks("sdk.md", "js")) {
    writeFileSync(join(t.project, "example.mjs"), block);
    expectPrinted(block, await run(process.execPath, "example.mjs"));
  }
});
