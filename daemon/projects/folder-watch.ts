import { type FSWatcher, watch } from "node:fs";
import { basename } from "node:path";
import { setImmediate } from "node:timers/promises";

/** Watches are added in slices of under a millisecond, between which echoes pass. */
const WATCHES_AT_ONCE: number = 16;

/** Watches a set of folders, each without its subfolders. */
export class FolderWatch {
  /** How many folders the whole process watches. The system's watches are few, and editors need them too. */
  static total: number = 0;
  private readonly watchers: Map<string, FSWatcher> = new Map();
  private closed: boolean = false;

  /** `entries` says that a name appeared or went, as opposed to a file being written. */
  constructor(private readonly onEvent: (folder: string, name: string, entries: boolean) => void) {}

  get size(): number {
    return this.watchers.size;
  }

  /** Watches these and no others. False if the system had no watches left. */
  async set(folders: readonly string[]): Promise<boolean> {
    const wanted = new Set(folders);
    for (const folder of this.watchers.keys()) if (!wanted.has(folder)) this.drop(folder);
    for (const [index, folder] of [...wanted].filter((folder) => !this.watchers.has(folder)).entries()) {
      if (index % WATCHES_AT_ONCE === WATCHES_AT_ONCE - 1) await setImmediate();
      if (this.closed || !this.add(folder)) return false;
    }
    return true;
  }

  close(): void {
    this.closed = true;
    for (const folder of this.watchers.keys()) this.drop(folder);
  }

  private add(folder: string): boolean {
    try {
      const watcher = watch(folder, { persistent: false }, (event, name) => {
        // A folder reports its own deletion under its own name, and one made in its place needs a new watch.
        if (event === "rename" && name === basename(folder)) this.drop(folder);
        this.onEvent(folder, name ?? "", event === "rename");
      });
      this.watchers.set(
        folder,
        watcher.on("error", () => this.drop(folder)),
      );
      FolderWatch.total++;
      return true;
    } catch (error) {
      return !["ENOSPC", "EMFILE"].includes((error as NodeJS.ErrnoException).code ?? "");
    }
  }

  private drop(folder: string): void {
    this.watchers.get(folder)?.close();
    if (this.watchers.delete(folder)) FolderWatch.total--;
  }
}
