// The modes that the terminal has, by their numbers, for snapshots, repaints and the count of unknown ones.

import type { Core } from "./xterm-internals.js";

export interface Mode {
  get(core: Core): boolean;
  set(core: Core, on: boolean): void;
}

type Flag = Exclude<keyof Core["service"]["decPrivateModes"], "cursorStyle" | "cursorBlink">;

function flag(name: Flag): Mode {
  return {
    get: (core) => core.service.decPrivateModes[name],
    set(core, on): void {
      core.service.decPrivateModes[name] = on;
    },
  };
}

function option(name: "convertEol" | "cursorBlink"): Mode {
  return {
    get: (core) => core.options[name],
    set(core, on): void {
      core.options[name] = on;
    },
  };
}

/** One of several modes that exclude each other. Setting a protocol again would disturb a drag in the page. */
function mouse(field: keyof Core["mouse"], value: string, off: string): Mode {
  return {
    get: (core) => core.mouse[field] === value,
    set(core, on): void {
      if (on !== (core.mouse[field] === value)) core.mouse[field] = on ? value : off;
    },
  };
}

export const ANSI_MODES: ReadonlyMap<number, Mode> = new Map<number, Mode>([
  [
    4,
    {
      get: (core) => core.service.modes.insertMode,
      set(core, on): void {
        core.service.modes.insertMode = on;
      },
    },
  ],
  [20, option("convertEol")],
]);

export const DEC_MODES: ReadonlyMap<number, Mode> = new Map<number, Mode>([
  [1, flag("applicationCursorKeys")],
  [6, flag("origin")],
  [7, flag("wraparound")],
  [9, mouse("activeProtocol", "X10", "NONE")],
  [12, option("cursorBlink")],
  [
    25,
    {
      get: (core) => !core.service.isCursorHidden,
      set(core, on): void {
        core.service.isCursorHidden = !on;
      },
    },
  ],
  [45, flag("reverseWraparound")],
  [66, flag("applicationKeypad")],
  [1000, mouse("activeProtocol", "VT200", "NONE")],
  [1002, mouse("activeProtocol", "DRAG", "NONE")],
  [1003, mouse("activeProtocol", "ANY", "NONE")],
  [1004, flag("sendFocus")],
  [1006, mouse("activeEncoding", "SGR", "DEFAULT")],
  [1016, mouse("activeEncoding", "SGR_PIXELS", "DEFAULT")],
  [2004, flag("bracketedPasteMode")],
  [2026, flag("synchronizedOutput")],
]);

/** DEC modes that act once or switch buffers, and so are not kept as flags. */
export const DEC_ACTIONS: ReadonlySet<number> = new Set([2, 47, 1047, 1048, 1049]);

export function modesSet(core: Core, modes: ReadonlyMap<number, Mode>): number[] {
  return [...modes].filter(([, mode]) => mode.get(core)).map(([number]) => number);
}

const SHAPES: readonly string[] = ["block", "underline", "bar"];
export const MAX_CURSOR_SHAPE: number = SHAPES.length * 2;

/** The cursor's shape, by its number in DECSCUSR. 0 is the default. */
export function cursorShape(core: Core): number {
  const { cursorStyle, cursorBlink } = core.service.decPrivateModes;
  return cursorStyle ? SHAPES.indexOf(cursorStyle) * 2 + (cursorBlink ? 1 : 2) : 0;
}

export function setCursorShape(core: Core, shape: number): void {
  core.service.decPrivateModes.cursorStyle = SHAPES[(shape - 1) >> 1];
  core.service.decPrivateModes.cursorBlink = shape ? shape % 2 === 1 : undefined;
}
