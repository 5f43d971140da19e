import { mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FolderWatch } from "../../daemon/projects/folder-watch.js";

test("a folder that is made between the search and its parent's watch is reported, and no other", async () => {
  const root = mkdtempSync(join(tmpdir(), "troupe-watch-"));
  const events: unknown[] = [];
  const watch = new FolderWatch((...event) => events.push(event));
  onTestFinished(() => {
    watch.close();
    rmSync(root, { recursive: true });
  });
  const find = async () => {
    const found = [root, ...readdirSync(root).map((name) => join(root, name))];
    mkdirSync(join(root, "late"), { recursive: true });
    return found;
  };
  expect(await watch.follow(find)).toBe(true);
  expect([watch.size, events]).toEqual([1, [[root, "late", true]]]);
  await watch.follow(find);
  expect([watch.size, events.length]).toEqual([2, 1]);
});
