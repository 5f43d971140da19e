import { execFileSync, spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Troupe } from "../support/troupe.js";
import { LINUX } from "./scale.js";

export const MAY_MOUNT =
  LINUX && spawnSync("unshare", ["--mount", "mount", "-t", "tmpfs", "none", "/mnt"]).status === 0;

/** Puts the state folder on a disk of 8 MiB. */
export function mountDisk(t: Troupe) {
  const filler = join(t.state, "filler");
  const mount = (...args: string[]) => void execFileSync("mount", [...args, t.state], { stdio: "pipe" });
  mount("-t", "tmpfs", "-o", "size=8m,mode=700", "none");
  return {
    mount,
    fill: () => expect(() => writeFileSync(filler, Buffer.alloc(9e6))).toThrow(/ENOSPC/),
    makeRoom: () => rmSync(filler),
    async unmount() {
      await t.cli(["shutdown"]);
      while (spawnSync("umount", ["--lazy", t.state]).status === 0);
    },
  };
}
