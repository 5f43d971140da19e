import type { JsonValue } from "@bufbuild/protobuf";
import type { Deed } from "../../ledger/ledger.js";
import { createWorktree, finishWorktrees, updateWorktree } from "./create.js";
import type { Asker } from "./deeds.js";
import { diffWorktree } from "./diff.js";
import { listBranches, listWorktrees, recordFolders } from "./list.js";
import { mergeWorktree } from "./merge.js";
import { assessRemoval, removeWorktree } from "./remove.js";
import { foldersOf, readStatus } from "./status.js";

export const READS = {
  listWorktrees,
  listBranches,
  recordFolders,
  readStatus,
  foldersOf,
  diffWorktree,
  assessRemoval,
} as const;
export const CHANGES = {
  createWorktree,
  finishWorktrees,
  updateWorktree,
  mergeWorktree,
  removeWorktree,
} as const;

export type Jobs = typeof READS & typeof CHANGES;

export interface JobRequest {
  readonly id: number;
  readonly name: keyof Jobs;
  readonly args: readonly unknown[];
  readonly asker: Asker | undefined;
}

export interface JobReply {
  readonly id: number;
  readonly value?: unknown;
  /** What it changed, if it had an asker. */
  readonly deed?: Deed | undefined;
  /** A refusal, in Connect's JSON. */
  readonly refusal?: JsonValue;
  /** Anything else that was thrown. */
  readonly fault?: string;
}
