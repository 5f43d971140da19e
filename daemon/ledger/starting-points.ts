import { type Head, headAround } from "../projects/heads.js";

/** More Enters than this while the ledger has yet to hear of their commands are typeahead anyway. */
const MAX_LOOKS: number = 16;

interface Look {
  readonly time: number;
  readonly directory: string;
  readonly head: Head;
}

/**
 * Knows what one session's commands had checked out when they started. By the time that
 * the ledger hears of one, it may have moved HEAD, as `git commit` does.
 */
export class StartingPoints {
  private readonly looks: Look[] = [];
  /** When the last command ended. */
  private quietSince: number;

  constructor(createdAt: number) {
    this.quietSince = createdAt;
  }

  /** Call it just before an Enter is sent. */
  look(directory: string): void {
    if (this.looks.push({ time: Date.now(), directory, head: headAround(directory) }) > MAX_LOOKS)
      this.looks.shift();
  }

  ended(time: number): void {
    this.quietSince = time;
  }

  /** For a command that was typed ahead, the present stands in, unless HEAD has moved since the one before. */
  of(directory: string, time: number): Head {
    const look = this.looks.findLast((each) => each.time <= time && each.directory === directory);
    if (look && look.time >= this.quietSince) return look.head;
    const now = headAround(directory);
    return now.since <= this.quietSince ? now : { worktree: now.worktree, branch: "", head: "" };
  }
}
