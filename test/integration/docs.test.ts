import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { blocks, CHECKOUT, expectPrinted, runExample, runShellExamples } from "../support/examples.js";
import { isInstalled, program } from "../support/programs.js";
import { Troupe } from "../support/troupe.js";

const PAGES = [
  "README.md",
  ...readdirSync(join(CHECKOUT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const withBlocks = (language: string) => PAGES.filter((page) => blocks(page, language).length > 0);

describe("the examples run:", () => {
  let t: Troupe;
  beforeEach(() => {
    t = new Troupe({ config: "[server]\nport = 0\n" });
    for (const name of ["grpcurl", "curl", "jq"] as const)
      if (isInstalled(name)) symlinkSync(program(name), join(t.root, "bin", name));
    symlinkSync(join(CHECKOUT, "node_modules/.bin/buf"), join(t.root, "bin/buf"));
  });
  afterEach(() => t.close());

  test.for(withBlocks("sh"))("%s, in a shell", (page, { skip }) => {
    skip(!isInstalled("grpcurl") && blocks(page, "sh").join().includes("grpcurl"), "grpcurl is missing");
    return runShellExamples(t, page);
  });

  test.each(withBlocks("js"))("%s, in Node", async (page) => {
    mkdirSync(join(t.project, "node_modules"));
    symlinkSync(CHECKOUT, join(t.project, "node_modules/troupe"));
    for (const block of blocks(page, "js")) {
      writeFileSync(join(t.project, "example.mjs"), block);
      expectPrinted(block, await runExample(t, process.execPath, "example.mjs"));
    }
  });
});

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const read = (path: string) => readFileSync(path, "utf8");
  const anchors = (path: string) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title!
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...read(join(CHECKOUT, page)).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(
    ([, file, anchor]) => {
      const target = join(CHECKOUT, file ? join(dirname(page), file) : page);
      return !existsSync(target) || (anchor && !anchors(target).includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
