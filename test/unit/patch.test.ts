import { expect, test } from "vitest";
import { pairUp, parsePatch } from "../../web/worktrees/patch.js";

const HEADER = "diff --git a/f b/f\nindex 1..2 100644\n--- a/f\n+++ b/f\n";

test("lines are numbered, also those that look like a header", () => {
  const lines = parsePatch(
    `${HEADER}@@ -7,2 +9,2 @@ name\n same\n--- a/f\n+++ b/f\n\\ No newline at end of file\n`,
  );
  expect(lines.map(({ kind, text, oldNumber, newNumber }) => [kind, text, oldNumber, newNumber])).toEqual([
    ["note", "@@ -7,2 +9,2 @@ name", undefined, undefined],
    ["context", "same", 7, 9],
    ["deleted", "-- a/f", 8, undefined],
    ["added", "++ b/f", undefined, 10],
    ["note", "No newline at end of file", undefined, undefined],
  ]);
});

test("a file that becomes a link has both parts, and a note of its mode", () => {
  const gone = "diff --git a/f b/f\ndeleted file mode 100644\n--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-text\n";
  const made = "diff --git a/f b/f\nnew file mode 120000\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+target\n";
  expect(parsePatch(gone + made).map(({ text }) => text)).toEqual([
    "@@ -1 +0,0 @@",
    "text",
    "new file mode 120000",
    "@@ -0,0 +1 @@",
    "target",
  ]);
});

test("deleted lines stand beside the added ones that follow", () => {
  const pairs = pairUp(parsePatch(`${HEADER}@@ -1 +1 @@\n-a\n-b\n+c\n d\n+e\n-f\n+g\n+h\n`)).slice(1);
  expect(pairs.map(([before, after]) => `${before?.text ?? "_"}${after?.text ?? "_"}`).join(" ")).toBe(
    "ac b_ dd _e fg _h",
  );
});

test.each([
  ["let count = 10;", "let count = 100;", ["10", "100"]],
  ["say('🌵')", "say('🌴')", ["🌵", "🌴"]],
  ["f(a)", "f(a, a)", ["", ", a"]],
  ["line", "line\r", ["", "\r"]],
  ["  nothing alike", "  something else", [undefined, undefined]],
])("from %j to %j, whole words are marked", (before, after, marked) => {
  const lines = parsePatch(`${HEADER}@@ -1 +1 @@\n-${before}\n+${after}\n`).slice(1);
  expect(lines.map(({ text, changed }) => changed && text.slice(...changed))).toEqual(marked);
});
