import { existsSync, type FSWatcher, watch } from "node:fs";
import { join } from "node:path";
import { branchIn } from "./git.js";
import { gitFolderAround } from "./git-folder.js";

type Report = (branch: string) => void;

/** By Git folder. Its sessions share one watch, since every `git add` there wakes it. */
const watches: Map<string, { watcher: FSWatcher | undefined; reports: Set<Report> }> = new Map();

/** Reports the branch of `directory` now, and whenever it may have changed, until `signal` is aborted. */
export function followBranch(directory: string, report: Report, signal: AbortSignal): void {
  const gitFolder = gitFolderAround(directory);
  if (!gitFolder) {
    report("");
    return;
  }
  const reports = watches.get(gitFolder)?.reports ?? new Set();
  const look = async (): Promise<void> => {
    const branch = await branchIn(gitFolder);
    for (const each of reports) each(branch);
  };
  // Made anew each time, as the folder may have been deleted and made again.
  watches.get(gitFolder)?.watcher?.close();
  watches.set(gitFolder, { watcher: watchHead(gitFolder, look), reports: reports.add(report) });
  const leave = (): void => {
    reports.delete(report);
    if (reports.size > 0) return;
    watches.get(gitFolder)?.watcher?.close();
    watches.delete(gitFolder);
  };
  signal.addEventListener("abort", leave, { once: true });
  void look();
}

/** Undefined if the system has no watches left. */
function watchHead(gitFolder: string, look: () => unknown): FSWatcher | undefined {
  const tables = join(gitFolder, "reftable");
  const [folder, file] = existsSync(tables) ? [tables, "tables.list"] : [gitFolder, "HEAD"];
  try {
    return watch(folder, { persistent: false }, (_event, name) => name === file && look()).on("error", look);
  } catch {
    return undefined;
  }
}
