// A terminal's whole state as bytes, in the format of troupe/screen/v1/screen.proto.
// All of it is done in steps of a row or so. Leave the emulator untouched between them.

import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import type * as stored from "../../proto/gen/troupe/screen/v1/screen_pb.js";
import { HistoryPartSchema, StateSchema } from "../../proto/gen/troupe/screen/v1/screen_pb.js";
import { MAX_COLS, MAX_ROWS, MIN_COLS, MIN_ROWS, SCROLLBACK_ROWS } from "../../proto/limits.js";
import { MAX_CLIPBOARD_PAYLOAD } from "./control-strings.js";
import { type AnyEmulator, MAX_TITLE_LENGTH } from "./emulator.js";
import { damaged, seal, unseal } from "./envelope.js";
import { MAX_LINK_LENGTH } from "./links.js";
import { ANSI_MODES, cursorShape, DEC_MODES, MAX_CURSOR_SHAPE, modesSet, setCursorShape } from "./modes.js";
import { type Run, readRows, writeRows } from "./row-codec.js";
import { RowSupply, rowsOf, setRows } from "./rows.js";
import { CHARSET_NAMES, type Charsets, charsetsOf, type SavedCursor, setCharsets } from "./saved-cursor.js";
import { type Fold, foldOf, type Packer } from "./scrollback.js";
import { applyStyle, MAX_COLOR, MAX_FLAGS, penStyle, type Style } from "./style.js";
import { COLOR_SLOTS } from "./theme.js";
import { MAX_UNHANDLED_KINDS } from "./unhandled.js";
import { wholeCharacters } from "./whole-characters.js";
import type { Buffer, Line } from "./xterm-internals.js";

/** The current title, and the ten that xterm.js lets a program push. */
const MAX_TITLES: number = 11;
/** A sequence that has begun and has done nothing yet. */
const UNFINISHED: RegExp =
  /^(\x1b([ -/]*|\^|\[[ -?]*|\][^\0-\x1f\x80-\x9f]*|P[ -?]*([@-~][^\x18\x1a\x1b\x80-\x9f]*)?))?$/;

/** Everything but the scrollback's rows. */
export function* captureState({ parts, scrollback }: AnyEmulator): Generator<void, Uint8Array> {
  const { core, saved } = parts;
  const { cols, rows } = core.screen;
  const { normal, alt, active } = core.buffers;
  function* grid(buffer: Buffer): Generator<void, MessageInitShape<typeof stored.GridSchema>> {
    const { cells } = yield* writeRows(rowsOf(buffer, buffer.ybase, buffer.ybase + rows));
    return { cells, row: buffer.y, col: buffer.x };
  }
  const [titles, iconNames] = core.titles();
  const state = create(StateSchema, {
    cols,
    rows,
    historyRows: scrollback.length,
    normal: yield* grid(normal),
    alternate: active === alt ? yield* grid(alt) : undefined,
    savedNormal: saved.normal,
    savedAlternate: saved.alternate,
    pen: penStyle(core.handler.getAttrData()),
    charsets: charsetsOf(core),
    regionTop: active.scrollTop,
    regionBottom: active.scrollBottom,
    tabStops: Object.keys(active.tabs)
      .map(Number)
      .filter((col) => col < cols),
    ansiModes: modesSet(core, ANSI_MODES),
    decModes: modesSet(core, DEC_MODES),
    cursorShape: cursorShape(core),
    titles,
    iconNames,
    colors: Object.fromEntries(parts.colors.changed),
    pendingSequence: parts.strings.pending(),
    pendingCharacter: parts.partial,
    repeatWidth: core.parser.precedingJoinState >> 1,
    prompt: parts.prompt.current,
    unhandled: [...parts.unhandled].map(([name, count]) => ({ name, count: BigInt(count) })),
  });
  const body = toBinary(StateSchema, state);
  yield;
  return seal(body);
}

/**
 * The scrollback in parts, oldest first; none if it is empty. Each is made when it is read, which may be
 * after the emulator has gone on.
 */
export function* captureHistory({ scrollback }: AnyEmulator): Generator<void, Iterable<Uint8Array>> {
  return sealed(yield* scrollback.runs());
}

function* sealed(runs: Iterable<Run>): Generator<Uint8Array, void> {
  let start = 0;
  for (const run of runs) {
    yield seal(toBinary(HistoryPartSchema, create(HistoryPartSchema, { start, ...run })));
    start += run.count;
  }
}

/**
 * Replaces all of the emulator's state, size included. `history` is all of the snapshot's parts, or none.
 * Returns whether the scrollback is whole. Throws a SnapshotError before it changes anything.
 * With a packer, the history stays folded, and its rows are neither made nor checked until they are read.
 */
export function* restore(
  emulator: AnyEmulator,
  bytes: Uint8Array,
  history: readonly Uint8Array[],
  packer?: Packer,
): Generator<void, boolean> {
  const { parts } = emulator;
  const { core } = parts;
  const { buffers, handler, parser } = core;
  const state = checked(unseal(StateSchema, bytes));
  const supply = new RowSupply(buffers.normal, state.cols);
  const read = (cells: Uint8Array, count: number): Generator<void, Line[]> =>
    readRows(cells, count, supply, handler.getAttrData());

  const normalRows: Line[] = [];
  const folds: Fold[] = [];
  let historyRows = 0;
  for (const part of history) {
    if (part.length === 0) continue;
    const run = unseal(HistoryPartSchema, part);
    if (run.start !== historyRows || run.start + run.count > state.historyRows)
      throw damaged("its history is out of order");
    historyRows += run.count;
    if (packer) folds.push(foldOf(run, packer));
    else for (const line of yield* read(run.cells, run.count)) normalRows.push(line);
    yield;
  }
  const whole = historyRows === state.historyRows;
  if (!whole && historyRows > 0) throw damaged("the end of its history is missing");
  normalRows.push(...(yield* read(state.normal.cells, state.rows)));
  const altRows = state.alternate && (yield* read(state.alternate.cells, state.rows));

  core.clearSelection();
  emulator.scrollback.setFolded([]);
  if (state.cols !== core.screen.cols || state.rows !== core.screen.rows) {
    emulator.scrollback.clear();
    emulator.terminal.resize(state.cols, state.rows);
  }
  if (altRows) buffers.activateAltBuffer();
  else buffers.activateNormalBuffer();
  const fill = (buffer: Buffer, lines: Line[], { row, col }: stored.Grid, scrollback: number): void => {
    setRows(buffer, lines, state.rows, scrollback);
    buffer.x = col;
    buffer.y = row;
  };
  fill(buffers.normal, normalRows, state.normal, core.options.scrollback);
  emulator.scrollback.setFolded(folds);
  if (altRows && state.alternate) fill(buffers.alt, altRows, state.alternate, 0);
  buffers.active.scrollTop = state.regionTop;
  buffers.active.scrollBottom = state.regionBottom;
  buffers.active.tabs = Object.fromEntries(state.tabStops.map((col) => [col, true]));
  core.screen.isUserScrolling = false;
  core.service.isCursorInitialized = true;

  for (const [number, mode] of ANSI_MODES) mode.set(core, state.ansiModes.includes(number));
  for (const [number, mode] of DEC_MODES) mode.set(core, state.decModes.includes(number));
  setCursorShape(core, state.cursorShape);
  applyStyle(state.pen, handler.getAttrData());
  setCharsets(core, state.charsets);
  parts.saved.normal = state.savedNormal;
  parts.saved.alternate = state.savedAlternate;
  parts.prompt.current = state.prompt;
  parts.colors.replace(new Map(Object.entries(state.colors).map(([slot, rgb]) => [Number(slot), rgb])));
  core.setTitles(state.titles, state.iconNames);

  parser.reset();
  handler.parse(state.pendingSequence);
  parser.precedingJoinState = state.repeatWidth << 1;
  parts.partial = Uint8Array.from(state.pendingCharacter);
  parts.unhandled.clear();
  for (const { name, count } of state.unhandled) parts.unhandled.set(name, Number(count));
  core.redraw();
  core.announceWrite();
  return whole;
}

type CheckedState = Omit<stored.State, "savedNormal" | "savedAlternate"> & {
  normal: stored.Grid;
  pen: Style;
  charsets: Charsets;
  savedNormal: SavedCursor;
  savedAlternate: SavedCursor;
};

/** Refuses every value that the emulator could not have had. */
function checked(state: stored.State): CheckedState {
  const { cols, rows, regionTop, regionBottom } = state;
  const need = (valid: boolean, what: string): void => {
    if (!valid) throw damaged(`${what} is not valid`);
  };
  const onScreen = (at: { row: number; col: number } | undefined): boolean =>
    !!at && at.row < rows && at.col <= cols;
  const isStyle = (style: Style | undefined): boolean =>
    !!style &&
    Math.max(style.foreground, style.background, style.underlineColor) <= MAX_COLOR &&
    style.flags <= MAX_FLAGS &&
    style.link.length <= MAX_LINK_LENGTH;
  const isCharsets = (sets: Charsets | undefined): boolean =>
    !!sets && sets.active < 4 && new RegExp(`^[${CHARSET_NAMES}]{4}$`).test(sets.designations);
  const isTitles = (titles: string[]): boolean =>
    titles.length <= MAX_TITLES && titles.every((title) => title.length <= MAX_TITLE_LENGTH);

  need(cols >= MIN_COLS && cols <= MAX_COLS && rows >= MIN_ROWS && rows <= MAX_ROWS, "its size");
  need(state.historyRows <= SCROLLBACK_ROWS, "the length of its history");
  need(onScreen(state.normal) && onScreen(state.alternate ?? state.normal), "its cursor");
  need(state.cursorShape <= MAX_CURSOR_SHAPE && state.repeatWidth <= 2, "its cursor");
  need(isStyle(state.pen) && isCharsets(state.charsets), "its pen");
  for (const saved of [state.savedNormal, state.savedAlternate]) {
    need(onScreen(saved) && isStyle(saved?.pen) && isCharsets(saved?.charsets), "a saved cursor");
  }
  need(regionTop <= regionBottom && regionBottom < rows, "its scroll region");
  need((state.prompt?.row ?? 0) < rows && onScreen(state.prompt?.textCursor ?? state.normal), "its prompt");
  need(state.tabStops.length <= cols && state.tabStops.every((col) => col < cols), "a tab stop");
  need(isTitles(state.titles) && isTitles(state.iconNames), "a title");
  need(
    Object.entries(state.colors).every(([slot, rgb]) => Number(slot) < COLOR_SLOTS && rgb <= 0xff_ffff),
    "a colour",
  );
  need(state.unhandled.length <= MAX_UNHANDLED_KINDS + 1, "its list of unhandled sequences");
  const { pendingSequence, pendingCharacter } = state;
  need(
    pendingSequence.length <= 3 * MAX_CLIPBOARD_PAYLOAD && UNFINISHED.test(pendingSequence),
    "its last sequence",
  );
  need(wholeCharacters(pendingCharacter) === 0, "its last character");
  return state as CheckedState;
}
