import { type CommandRow, commandRows } from "../../daemon/terminal/row-labels.js";
import { type Record as LedgerRecord, RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { createStore, type Store } from "../store.js";
import type { Tab } from "../tabs/tab.js";
import type { Renderer } from "../terminal/renderer.js";
import { RecordList } from "./record-list.js";

/** The width of a note in history.css, in columns of the terminal, and some air. */
const NOTE_COLS: number = 28;

export interface Mark {
  readonly record: LedgerRecord;
  /** In pixels from the top of the terminal. */
  readonly top: number;
  readonly height: number;
  /** The end of its row is free for a note. */
  readonly roomy: boolean;
}

export interface Marks {
  /** Those in view. */
  readonly marks: readonly Mark[];
  /** The start offset of the command that the user went to. */
  readonly picked?: bigint;
}

const shown: WeakMap<Tab, CommandMarks> = new WeakMap();

export function marksOf(tab: Tab): CommandMarks | undefined {
  return shown.get(tab);
}

/** Joins the labels of a shown terminal's rows with the ledger, which it asks only once it has seen one. */
export class CommandMarks {
  readonly state: Store<Marks> = createStore<Marks>({ marks: [] });
  private readonly list: RecordList;
  private readonly closing: AbortController = new AbortController();
  private readonly screen: HTMLElement;
  private byOffset: Map<bigint, LedgerRecord> = new Map();
  /** How far a grid that is larger than its pane is scrolled. Reading it at each frame would force a layout. */
  private scrolled: number = 0;

  constructor(
    private readonly tab: Tab,
    private readonly renderer: Renderer,
    sessionId: string,
  ) {
    const { terminal, element } = renderer;
    const { signal } = this.closing;
    this.screen = element.querySelector(".xterm-screen") as HTMLElement;
    this.list = new RecordList(tab.services.connection, { sessionId, kind: RecordKind.COMMAND });
    this.list.state.subscribe(() => {
      this.byOffset = new Map(this.list.state.get().records.map((record) => [record.startOffset, record]));
      this.place();
    });
    for (const listener of [
      terminal.onRender(() => this.place()),
      terminal.onKey(() => this.pick(undefined)),
    ])
      signal.addEventListener("abort", () => listener.dispose());
    const follow = (): void => {
      this.scrolled = element.scrollTop;
      this.place();
    };
    element.addEventListener("scroll", follow, { signal });
    element.addEventListener("pointerdown", () => this.pick(undefined), { signal });
    shown.set(tab, this);
    follow();
  }

  /** The command that is picked, or else the last. */
  subject(): LedgerRecord | undefined {
    const { picked } = this.state.get();
    return picked === undefined ? this.list.state.get().records[0] : this.byOffset.get(picked);
  }

  pick(picked: bigint | undefined): void {
    if (picked !== this.state.get().picked) this.state.update({ picked });
  }

  /** Goes on from the picked command, or else from what is in view. After the last comes the prompt. */
  jump(step: 1 | -1): void {
    const { terminal, emulator } = this.renderer;
    const { viewportY, baseY, length } = terminal.buffer.active;
    const all = commandRows(emulator, 0, length);
    const picked = all.find(({ offset }) => offset === this.state.get().picked);
    const from = picked?.row ?? (viewportY < baseY ? viewportY : length);
    const next = step < 0 ? all.findLast(({ row }) => row < from) : all.find(({ row }) => row > from);
    if (!next && step < 0) return;
    this.pick(next?.offset);
    terminal.scrollToLine(Math.min(next?.row ?? baseY, baseY));
  }

  close(): void {
    this.closing.abort();
    this.list.close();
    if (shown.get(this.tab) === this) shown.delete(this.tab);
  }

  /** Runs at each frame that the terminal draws, so React hears only of a change. */
  private place(): void {
    if (this.closing.signal.aborted) return;
    const { terminal, emulator } = this.renderer;
    const { active } = terminal.buffer;
    const rows = commandRows(emulator, active.viewportY, active.viewportY + terminal.rows);
    const height = Number.parseFloat(this.screen.style.height) / terminal.rows;
    const markAt = ({ row, offset }: CommandRow): Mark | [] => {
      const record = this.byOffset.get(offset);
      const end = active.getLine(row)?.translateToString(true, Math.max(0, terminal.cols - NOTE_COLS));
      const top = (row - active.viewportY) * height - this.scrolled;
      return record ? { record, top, height, roomy: !end?.trim() } : [];
    };
    const marks = rows.flatMap(markAt);
    const before = this.state.get().marks;
    if (marks.length !== before.length || marks.some((mark, index) => !isSame(mark, before[index] as Mark)))
      this.state.update({ marks });
    const oldest = this.list.state.get().records.at(-1)?.startOffset ?? Number.POSITIVE_INFINITY;
    if (rows.some(({ offset }) => offset < oldest)) void this.list.loadMore();
  }
}

function isSame(a: Mark, b: Mark): boolean {
  return a.record === b.record && a.top === b.top && a.height === b.height && a.roomy === b.roomy;
}
