// The one door to xterm.js's private parts. The interfaces list every member that Troupe uses, and
// only this file names one that starts with an underscore. xterm-internals.test.ts checks them all.

import type { IDisposable, IFunctionIdentifier, Terminal } from "@xterm/headless";

/** What the headless terminal and the browser's have in common. */
export type XTerminal = Pick<Terminal, "cols" | "rows" | "buffer" | "modes" | "unicode" | "resize">;

/** A cell is three words: content, foreground and background. */
export const CELL_WORDS: number = 3;
export const CODE_MASK: number = 0x1f_ffff;
/** In the content word: the cell holds several code points. */
export const COMBINED: number = 0x20_0000;
export const WIDTH_SHIFT: number = 22;
/** The content word of a cell that nothing was written to. */
export const EMPTY: number = 1 << WIDTH_SHIFT;
/** In the background word: the cell has an underline or a link. */
export const HAS_EXTENDED: number = 0x1000_0000;

export interface Extended {
  underlineColor: number;
  underlineStyle: number;
  /** 0, or what `Links.registerLink` returned. */
  urlId: string | 0;
  clone(): Extended;
}

export interface Attributes {
  fg: number;
  bg: number;
  extended: Extended;
}

export interface Line {
  length: number;
  isWrapped: boolean;
  clone(): Line;
  copyFrom(line: Line): void;
  getWidth(col: number): number;
  getString(col: number): string;
  hasContent(col: number): number;
  getTrimmedLength(): number;
  addCodepointToCell(col: number, code: number, width: number): void;
  replaceCells(start: number, end: number, fill: unknown, selective?: boolean): void;
}

export interface Lines {
  length: number;
  maxLength: number;
  get(index: number): Line;
  set(index: number, line: Line | undefined): void;
  push(line: Line): void;
  trimStart(count: number): void;
}

export interface Buffer {
  lines: Lines;
  x: number;
  y: number;
  /** How many rows of scrollback lie above the viewport. */
  ybase: number;
  /** The first row on display, which is less than ybase while the user scrolls back. */
  ydisp: number;
  scrollTop: number;
  scrollBottom: number;
  tabs: Record<number, boolean | undefined>;
  getBlankLine(attributes?: Attributes): Line;
  clearAllMarkers(): void;
}

export interface Buffers {
  normal: Buffer;
  alt: Buffer;
  active: Buffer;
  activateAltBuffer(fill?: Attributes): void;
  activateNormalBuffer(): void;
  resize(cols: number, rows: number): void;
}

export interface Screen {
  cols: number;
  rows: number;
  buffers: Buffers;
  isUserScrolling: boolean;
  scroll(fill: Attributes, wrapped?: boolean): void;
}

export interface Params {
  params: Int32Array;
  length: number;
  hasSubParams(index: number): boolean;
  toArray(): (number | number[])[];
}

export interface Parser {
  currentState: number;
  /** Twice the width of the last character, plus one if it joined another. 0 after a control. */
  precedingJoinState: number;
  reset(): void;
  identToString(ident: number): string;
  registerCsiHandler(id: IFunctionIdentifier, handler: (params: Params) => boolean): IDisposable;
  registerEscHandler(id: IFunctionIdentifier, handler: () => boolean): IDisposable;
  setExecuteHandler(control: string, handler: () => boolean): void;
  setCsiHandlerFallback(handler: (ident: number) => void): void;
  setEscHandlerFallback(handler: (ident: number) => void): void;
  setOscHandlerFallback(handler: (id: number, action: string) => void): void;
  setDcsHandlerFallback(handler: (ident: number, action: string) => void): void;
}

export interface OscParser {
  start(): void;
  put(data: Uint32Array, start: number, end: number): void;
  end(success: boolean): void;
}

export interface DcsParser {
  hook(ident: number, params: Params): void;
  put(data: Uint32Array, start: number, end: number): void;
  unhook(success: boolean): void;
}

/** A report (0), a change (1) or a reset (2) of one colour, or a reset of the palette. */
export interface ColorRequest {
  type: number;
  index?: number;
  color?: [number, number, number];
}

export type CursorMove =
  | "cursorUp"
  | "cursorDown"
  | "cursorForward"
  | "cursorBackward"
  | "cursorNextLine"
  | "cursorPrecedingLine"
  | "cursorCharAbsolute"
  | "vPositionRelative";

export interface Handler extends Record<CursorMove, (params: Params) => boolean> {
  parse(data: Uint8Array | string): void;
  print(data: Uint32Array, start: number, end: number): void;
  getAttrData(): Attributes;
  bell(): boolean;
  charAttributes(params: Params): boolean;
  eraseInLine(params: Params, selective: boolean): boolean;
  saveCursor(): boolean;
  restoreCursor(): boolean;
  selectCharset(designation: string): boolean;
  setTitle(title: string): boolean;
  setIconName(name: string): boolean;
  markRangeDirty(first: number, last: number): void;
  onColor(listener: (requests: ColorRequest[]) => void): IDisposable;
  registerOscHandler(id: number, handler: (data: string) => boolean): IDisposable;
  registerDcsHandler(id: IFunctionIdentifier, handler: (data: string) => boolean): IDisposable;
}

export interface Service {
  isCursorHidden: boolean;
  isCursorInitialized: boolean;
  modes: { insertMode: boolean };
  decPrivateModes: {
    applicationCursorKeys: boolean;
    applicationKeypad: boolean;
    bracketedPasteMode: boolean;
    origin: boolean;
    reverseWraparound: boolean;
    sendFocus: boolean;
    synchronizedOutput: boolean;
    wraparound: boolean;
    cursorStyle: string | undefined;
    cursorBlink: boolean | undefined;
  };
  triggerDataEvent(data: string, fromUser?: boolean): void;
}

export interface Links {
  registerLink(link: { id?: string; uri: string }): string | 0;
  addLineToLink(link: string, row: number): void;
  getLinkData(link: string): { uri: string };
}

export interface Core {
  readonly handler: Handler;
  readonly parser: Parser;
  readonly osc: OscParser;
  readonly dcs: DcsParser;
  readonly screen: Screen;
  readonly buffers: Buffers;
  readonly service: Service;
  readonly links: Links;
  readonly mouse: { activeProtocol: string; activeEncoding: string };
  readonly charsets: { glevel: number; setgLevel(level: number): void };
  readonly unicode: { wcwidth(code: number): number };
  readonly options: { scrollback: number; convertEol: boolean; cursorBlink: boolean };
  /** The translation table of G0, G1, G2 or G3. ASCII has none. */
  charsetTable(level: number): object | undefined;
  /** The style of erased cells: the pen's background alone. */
  eraseAttributes(): Attributes;
  eraseRow(row: number, selective: boolean): void;
  /** What the parser has of the current sequence. `full` is the separator that it had no room for. */
  collected(): { marks: number; params: Params; full: "" | ";" | ":" };
  /** Changes what the parser does with a character in a state, for this terminal alone. */
  setTransition(state: number, code: number, action: number, next: number): void;
  /** Makes the UTF-8 decoder forget the start of a character. */
  clearDecoder(): void;
  /** The title and the icon name, each after its pushed values. */
  titles(): [titles: string[], iconNames: string[]];
  setTitles(titles: string[], iconNames: string[]): void;
  requestColors(requests: ColorRequest[]): void;
  /** Calls back when the page has loaded a theme, which drops the colours that a program set. */
  onThemeLoaded(listener: () => void): void;
  announceWrite(): void;
  /** The page's hidden text field follows the cursor, for input methods. From now on it does so only when the result is called. */
  deferTextField(): () => void;
  /** Tells the page's renderer and scrollbar that rows were replaced behind their back. */
  redraw(): void;
  clearSelection(): void;
}

// biome-ignore lint/suspicious/noExplicitAny: xterm.js publishes no types for these parts.
type Private = any;

export function openCore(terminal: XTerminal): Core {
  const core: Private = (terminal as Private)._core;
  const handler: Private = core._inputHandler;
  const parser: Private = handler._parser;
  parser._transitions = { table: parser._transitions.table.slice() };
  return {
    handler,
    parser,
    osc: parser._oscParser,
    dcs: parser._dcsParser,
    screen: core._bufferService,
    buffers: core._bufferService.buffers,
    service: core.coreService,
    links: core._oscLinkService,
    mouse: core.coreMouseService,
    charsets: core._charsetService,
    unicode: core.unicodeService,
    options: core.optionsService.options,
    charsetTable: (level) => core._charsetService._charsets[level],
    eraseAttributes: () => handler._eraseAttrData(),
    eraseRow: (row, selective) => handler._resetBufferLine(row, selective),
    collected(): ReturnType<Core["collected"]> {
      const params: Private = parser._params;
      const fullOfParts: boolean = params._digitIsSub && params._rejectSubDigits;
      return { marks: parser._collect, params, full: params._rejectDigits ? ";" : fullOfParts ? ":" : "" };
    },
    setTransition(state, code, action, next): void {
      parser._transitions.table[(state << 8) | code] = (action << 4) | next;
    },
    clearDecoder: () => handler._utf8Decoder.clear(),
    titles: () => [
      [...handler._windowTitleStack, handler._windowTitle],
      [...handler._iconNameStack, handler._iconName],
    ],
    setTitles(titles, iconNames): void {
      handler._windowTitleStack = titles.slice(0, -1);
      handler._iconNameStack = iconNames.slice(0, -1);
      handler.setIconName(iconNames.at(-1) ?? "");
      if (handler._windowTitle !== titles.at(-1)) handler.setTitle(titles.at(-1) ?? "");
    },
    requestColors: (requests) => handler._onColor.fire(requests),
    onThemeLoaded(listener): void {
      core.onWillOpen?.(listener);
      // The theme service may hear of the change after this listener does.
      core.optionsService.onSpecificOptionChange("theme", () => queueMicrotask(listener));
    },
    announceWrite: () => core._onWriteParsed.fire(),
    deferTextField(): () => void {
      const move: () => void = core._syncTextArea.bind(core);
      let due = false;
      core._syncTextArea = () => {
        due = true;
      };
      return () => {
        if (due) move();
        due = false;
      };
    },
    redraw(): void {
      // The scrollbar skips a move to the row where it believes that it already is.
      if (core._viewport) core._viewport._latestYDisp = undefined;
      core._bufferService._onScroll.fire(core._bufferService.buffer.ydisp);
      handler._onCursorMove.fire();
      handler._onRequestRefreshRows.fire(undefined);
    },
    clearSelection: () => core.clearSelection?.(),
  };
}

/** A row's cells, CELL_WORDS words each. */
export function wordsOf(line: Line): Uint32Array {
  return (line as Private)._data;
}

/** Gives a row other cells, and their number as its length. */
export function setWords(line: Line, words: Uint32Array): void {
  (line as Private)._data = words;
  line.length = words.length / CELL_WORDS;
}

/** The text of a row's cells, by column. An entry counts only where the cell is COMBINED. */
export function combinedOf(line: Line): Record<number, string> {
  return (line as Private)._combined;
}

/** The underlines and links of a row's cells, by column. An entry counts only with HAS_EXTENDED. */
export function extendedOf(line: Line): Record<number, Extended> {
  return (line as Private)._extendedAttrs;
}

/** The underline that the program asked for. `underlineStyle` says "dashed" for every link. */
export function underlineOf(extended: Extended): number {
  return ((extended as Private)._ext >> 26) & 7;
}
