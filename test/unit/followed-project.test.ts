import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FollowedProject } from "../../daemon/projects/followed-project.js";
import { recordFolders } from "../../daemon/projects/jobs/list.js";

test("a worktree whose making begins just before the watches do is listed again when it is unlocked", async () => {
  const root = mkdtempSync(join(tmpdir(), "troupe-followed-"));
  const record = join(root, ".git/worktrees/late");
  const lock = join(record, "locked");
  execFileSync("git", ["init", "--quiet", root], { env: { PATH: process.env.PATH } });
  let listedLocked: boolean | undefined;
  const project = new FollowedProject({
    where: () => ({ root }),
    jobs: {
      async run(_name, where) {
        const folders = await recordFolders(where);
        if (mkdirSync(record, { recursive: true })) writeFileSync(lock, "");
        return folders;
      },
    },
    async list() {
      listedLocked = existsSync(lock);
      return [];
    },
  } as any);
  onTestFinished(() => {
    project.close();
    rmSync(root, { recursive: true });
  });
  await expect.poll(() => listedLocked).toBe(true);
  rmSync(lock);
  await expect.poll(() => listedLocked).toBe(false);
});
