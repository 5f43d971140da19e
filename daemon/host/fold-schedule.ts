// When a screen folds its scrollback, which takes 18 MB unfolded at 120 columns.

/** Fewer rows than this are not worth a fold of their own. */
export const MIN_FOLD_ROWS: number = 64;
/** Long enough that a drag of the window, or a tool that reads on, does not unfold again each time. */
const FOLD_AFTER_MS: number = 3000;
const RETRY_MS: number = 20;
/** Only so many screens wait that long with many rows, since the allocator keeps much of a peak. */
const MAX_LARGE: number = 1;
const LARGE_ROWS: number = 2000;

/** The schedules of the screens with many rows, least recently used first. */
const large: Set<FoldSchedule> = new Set();

export class FoldSchedule {
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly onDue: () => void) {}

  /** The screen has been used, and has this many unfolded rows. */
  note(rows: number): void {
    if (rows < MIN_FOLD_ROWS) return;
    this.timer ??= setTimeout(() => this.due(), FOLD_AFTER_MS).unref();
    large.delete(this);
    if (rows >= LARGE_ROWS) large.add(this);
    if (large.size > MAX_LARGE) large.values().next().value?.due();
  }

  /** The fold that was due has to wait for a flood to end. */
  retry(): void {
    this.cancel();
    this.timer = setTimeout(() => this.due(), RETRY_MS).unref();
  }

  cancel(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    large.delete(this);
  }

  private due(): void {
    this.cancel();
    this.onDue();
  }
}
