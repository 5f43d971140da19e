import { setTimeout } from "node:timers/promises";
import { errorMessage } from "../../proto/errors.js";
import type { Recording } from "./recording.js";

const RETRY_MS: number = 2000;

/**
 * When a live session's screen is stored. Once its journal lacks an event, only a later checkpoint can rebuild
 * the screen, so one is tried until there is room. That, and not the journal's next write, is the recovery:
 * on a full disk a short event may still fit in a file's last block.
 */
export class Checkpoints {
  /** How many events the journal lacks. */
  private losses: number = 0;
  /** Set from a loss until a checkpoint has covered all of them. */
  private mending: Promise<void> | undefined;
  private readonly abandoned: AbortController = new AbortController();

  constructor(
    private readonly recording: () => Recording,
    private readonly report: (what: string, error: unknown) => void,
  ) {}

  /** A failure here loses nothing: the journal is only trimmed later. */
  take(): Promise<void> {
    return this.recording()
      .checkpoint()
      .catch((error: unknown) => this.report("a checkpoint failed", error));
  }

  /** An event could not be written to the journal. */
  noteLoss(error: unknown): void {
    this.losses++;
    if (this.mending) return;
    this.report("the journal cannot be written", error);
    this.recording().update({ recordingFailure: errorMessage(error) });
    this.mending = this.mend();
  }

  /** Stores the last screen. Resolves once the session's files are complete, or have been abandoned. */
  async finish(): Promise<void> {
    await this.mending;
    await this.take();
  }

  /** Lets `finish` resolve after one more attempt. */
  abandon(): void {
    this.abandoned.abort();
  }

  private async mend(): Promise<void> {
    const { signal } = this.abandoned;
    for (let covered = 0; covered < this.losses; ) {
      await setTimeout(RETRY_MS, undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
      const { losses } = this;
      covered = await this.recording()
        .checkpoint()
        .then(
          () => losses,
          () => covered,
        );
    }
    this.mending = undefined;
    this.recording().update({ recordingFailure: "" });
  }
}
