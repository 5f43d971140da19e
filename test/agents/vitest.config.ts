import { defineConfig } from "vitest/config";
import type { Reporter, TestModule } from "vitest/node";
import usual from "../../vitest.config.js";

const WORDS = { passed: "yes", failed: "NO", skipped: "not run", pending: "not run" };

/** Prints a row for each test and a column for each group, which is a provider. */
const table: Reporter = {
  onTestRunEnd(modules: readonly TestModule[]) {
    const tests = modules.flatMap((module) => [...module.children.allTests()]);
    const groupOf = ({ parent }: (typeof tests)[number]) => (parent.type === "suite" ? parent.name : "");
    const groups = [...new Set(tests.map(groupOf))];
    const rows = [...new Set(tests.map(({ name }) => name))].map((name) => [
      name,
      ...groups.map((group) => {
        const test = tests.find((each) => each.name === name && groupOf(each) === group);
        return test ? WORDS[test.result().state] : "";
      }),
    ]);
    const all = [["Check", ...groups], ["---", ...groups.map(() => "---")], ...rows];
    const pad = (cell: string, column: number) =>
      cell.padEnd(Math.max(...all.map((row) => row[column]!.length)));
    console.log(all.map((row) => `| ${row.map(pad).join(" | ")} |`).join("\n"));
  },
};

export default defineConfig({
  test: {
    ...usual.test,
    include: ["test/agents/*.check.ts"],
    maxWorkers: 1,
    reporters: ["verbose", table],
  },
});
