// Counts the sequences that have no effect, by name.

import { ANSI_MODES, DEC_ACTIONS, DEC_MODES } from "./modes.js";
import type { Core, Params } from "./xterm-internals.js";

/** Far more kinds than real programs use. Later ones, as from a binary file, are counted as OTHER. */
export const MAX_UNHANDLED_KINDS: number = 64;
const OTHER: string = "other";
const STRING_NAMES: Readonly<Record<string, string>> = { X: "SOS", "^": "PM", _: "APC" };
/** The window operations that are carried out: the size in characters, and the stack of titles. */
const WINDOW_OPERATIONS: ReadonlySet<number> = new Set([18, 22, 23]);

export interface Unhandled {
  readonly counts: Map<string, number>;
  count(name: string): void;
}

export function isKnownSgr(code: number): boolean {
  if (code < 30) return code < 10 ? code !== 6 : code > 20 && code !== 26;
  if (code < 60) return code < 50 || code === 53 || code === 55 || code >= 58;
  return (code >= 90 && code <= 97) || (code >= 100 && code <= 107);
}

export function installUnhandled({ parser }: Core): Unhandled {
  const counts = new Map<string, number>();
  const count = (name: string): void => {
    const key = counts.has(name) || counts.size < MAX_UNHANDLED_KINDS ? name : OTHER;
    counts.set(key, (counts.get(key) ?? 0) + 1);
  };
  const spell = (ident: number): string =>
    [...parser.identToString(ident)].map((mark) => (mark === " " ? "SP" : mark)).join(" ");

  parser.setCsiHandlerFallback((ident) => count(`CSI ${spell(ident)}`));
  parser.setEscHandlerFallback((ident) => count(STRING_NAMES[spell(ident)] ?? `ESC ${spell(ident)}`));
  parser.setOscHandlerFallback((id, action) => {
    if (action === "END") count(id >= 0 && id < 1e9 ? `OSC ${id}` : "OSC");
  });
  parser.setDcsHandlerFallback((ident, action) => {
    if (action === "UNHOOK") count(`DCS ${spell(ident)}`);
  });

  for (const final of "hl") {
    const watch = (label: string, known: (mode: number) => boolean) => (params: Params) => {
      for (let i = 0; i < params.length; i++) {
        if (!known(params.params[i] as number)) count(`${label} ${params.params[i]} ${final}`);
      }
      return false;
    };
    const ansi = watch("CSI", (mode) => ANSI_MODES.has(mode));
    const dec = watch("CSI ?", (mode) => DEC_MODES.has(mode) || DEC_ACTIONS.has(mode));
    parser.registerCsiHandler({ final }, ansi);
    parser.registerCsiHandler({ prefix: "?", final }, dec);
  }
  parser.registerCsiHandler({ final: "t" }, ({ params }) => {
    if (!WINDOW_OPERATIONS.has(params[0] as number)) count(`CSI ${params[0]} t`);
    return false;
  });
  parser.registerCsiHandler({ final: "m" }, (params) => {
    for (let i = 0; i < params.length; i++) {
      const code = params.params[i] as number;
      if (!isKnownSgr(code)) count(`CSI ${code} m`);
      else if (code > 30 && code % 10 === 8 && !params.hasSubParams(i))
        i += params.params[i + 1] === 5 ? 2 : 4;
    }
    return false;
  });
  return { counts, count };
}
