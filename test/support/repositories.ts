import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ConnectError } from "@connectrpc/connect";
import { onTestFinished } from "vitest";
import { errorMessage, errorObstacle, errorReason } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import type { Worktree } from "../../proto/gen/troupe/v1/worktree_pb.js";
import type { Troupe } from "./troupe.js";

/** Variables of a user's that would fail any git that asked for a person. */
export const NOBODY_TO_ASK = { EDITOR: "false", GIT_PAGER: "false", GIT_ASKPASS: "false" };

/** A checkout, driven with real git as the test's user. */
export class Checkout {
  constructor(
    readonly t: Troupe,
    readonly path: string,
  ) {}

  git(...args: string[]) {
    const options = {
      cwd: this.path,
      env: this.t.env,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 2 ** 28,
    } as const;
    return execFileSync("git", ["-c", "protocol.file.allow=always", ...args], options).trimEnd();
  }

  read(name: string) {
    return readFileSync(join(this.path, name), "utf8");
  }

  write(files: Record<string, string | Uint8Array>) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.path, name)), { recursive: true });
      writeFileSync(join(this.path, name), content);
    }
    return this;
  }

  commit(files: Record<string, string | Uint8Array>, message = `Change ${Object.keys(files).join(" ")}`) {
    this.write(files).git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "--message", message.slice(0, 70));
    return this.git("rev-parse", "HEAD");
  }

  hook(name: string, script: string) {
    const file = this.git("rev-parse", "--path-format=absolute", "--git-path", `hooks/${name}`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }

  /** All that a refused change must leave alone. */
  state() {
    const questions = [
      ["for-each-ref"],
      ["status", "--porcelain=v2", "--branch", "--ignored"],
      ["diff", "HEAD"],
    ];
    return questions.map((args) => this.git(...args));
  }
}

/** A project's root, and the worktree calls about it. */
export class Repo extends Checkout {
  projectId = "";

  async open() {
    this.projectId = (await this.t.client.projects.openProject({ path: this.path })).project!.id;
    return this;
  }

  async list() {
    return (await this.t.client.worktrees.listWorktrees({ projectId: this.projectId, withStatus: true }))
      .worktrees;
  }

  async add(branch: string, base?: string) {
    const { worktree } = await this.t.client.worktrees.createWorktree({
      projectId: this.projectId,
      branch,
      base,
    });
    return new Checkout(this.t, worktree!.path);
  }

  update(worktree: string, request: { base?: string; standalone?: boolean }) {
    return this.t.client.worktrees.updateWorktree({ projectId: this.projectId, worktree, ...request });
  }

  diff(worktree: string, request: object = {}) {
    return this.t.client.worktrees.diffWorktree({ projectId: this.projectId, worktree, ...request });
  }

  merge(worktree: string, request: object = {}) {
    return this.t.client.worktrees.mergeWorktree({ projectId: this.projectId, worktree, ...request });
  }

  remove(worktree: string, request: object = {}) {
    return this.t.client.worktrees.removeWorktree({ projectId: this.projectId, worktree, ...request });
  }

  /** Follows the list until the test ends, and returns a way to look at a branch's latest entry. */
  watch() {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    let latest: Worktree[] = [];
    const follow = async () => {
      const stream = this.t.client.worktrees.watchWorktrees(
        { projectId: this.projectId },
        { signal: stop.signal },
      );
      for await (const { worktrees } of stream) latest = worktrees;
    };
    follow().catch(() => {});
    return (branch: string) => latest.find((worktree) => worktree.branch === branch);
  }
}

/** An empty folder named `name`, with nothing beside it. */
export function newFolder(t: Troupe, name = "shop") {
  const path = join(mkdtempSync(join(t.root, "case-")), name);
  mkdirSync(path);
  return new Repo(t, path);
}

/** An opened repository with one commit of these files, or with none if `files` is null. */
export function newRepo(
  t: Troupe,
  files: Record<string, string | Uint8Array> | null = { "a.txt": "one\n" },
  branch = "main",
) {
  const repo = newFolder(t);
  repo.git("init", "--quiet", `--initial-branch=${branch}`);
  if (files) repo.commit(files, "Start");
  return repo.open();
}

/** What a call was refused with. */
export async function refusalOf(call: Promise<unknown>) {
  const error = await call.then(
    () => Promise.reject(new Error("the call succeeded")),
    (error) => ConnectError.from(error),
  );
  return {
    reason: ErrorReason[errorReason(error)],
    message: errorMessage(error),
    ...errorObstacle(error),
    error,
  };
}
