import { type FSWatcher, watch } from "node:fs";
import { basename, dirname } from "node:path";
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

  /** Watches the folders that `find` gives and no others. False if the system had no watches left. */
  async follow(find: () => Promise<readonly string[]>): Promise<boolean> {
    const wanted = new Set(await find());
    for (const folder of this.watchers.keys()) if (!wanted.has(folder)) this.drop(folder);
    const added = [...wanted].filter((folder) => !this.watchers.has(folder));
    for (const [index, folder] of added.entries()) {
      if (index % WATCHES_AT_ONCE === WATCHES_AT_ONCE - 1) await setImmediate();
      if (this.closed || !this.add(folder)) return false;
    }
    if (!added.some((folder) => this.watchers.has(folder))) return true;
    // A folder that was made just before its parent's watch began has raised no event, so it gets one now.
    const missed = (await find()).find((folder) => !wanted.has(folder));
    if (missed) this.onEvent(dirname(missed), basename(missed), true);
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
