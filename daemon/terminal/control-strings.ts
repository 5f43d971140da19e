// Holds the payload of an OSC or DCS until it ends, within a bound, and so can spell out whatever
// sequence the parser is in the middle of.

import { KIB, MIB } from "../../proto/limits.js";
import type { Core } from "./xterm-internals.js";

/** The states of xterm.js's parser. */
export const GROUND: number = 0;
const ESCAPE: number = 1;
const ESCAPE_INTERMEDIATE: number = 2;
const CSI_ENTRY: number = 3;
const CSI_IGNORE: number = 6;
const IGNORED_STRING: number = 7;
const OSC_STRING: number = 8;
const DCS_ENTRY: number = 9;
const DCS_IGNORE: number = 11;
const DCS_STRING: number = 13;
/** Some of its actions. */
const IGNORE: number = 0;
const EXECUTE: number = 3;
const DISPATCH_ESCAPE: number = 10;
const BEL: number = 0x07;
const DEL: number = 0x7f;
/** Stands for every character past ASCII and the C1 controls. */
const NON_ASCII: number = 0xa0;

/** Characters in a payload: enough to set all 256 colours at once. A longer one is dropped. */
const MAX_PAYLOAD: number = 16 * KIB;
/** Characters in an OSC 52 payload, which is Base64. */
export const MAX_CLIPBOARD_PAYLOAD: number = MIB;

export interface ControlStrings {
  /** How the last OSC ended, which is how an answer to it should. */
  readonly terminator: string;
  /** Text that takes a parser from its ground state to where this one is. */
  pending(): string;
}

export function installControlStrings(
  core: Core,
  onBell: () => void,
  onDrop: (name: string) => void,
): ControlStrings {
  const { parser, osc, dcs } = core;
  const own = {
    osc: Object.getPrototypeOf(osc) as Core["osc"],
    dcs: Object.getPrototypeOf(dcs) as Core["dcs"],
  };
  let payload: number[] = [];
  let dcsIdent = 0;

  const limit = (): number =>
    payload[0] === 0x35 && payload[1] === 0x32 && payload[2] === 0x3b ? MAX_CLIPBOARD_PAYLOAD : MAX_PAYLOAD;
  const put = (data: Uint32Array, start: number, end: number): void => {
    for (let i = start; i < end && payload.length <= limit(); i++) {
      if (data[i] !== DEL) payload.push(data[i] as number);
    }
  };
  const take = (kind: string, success: boolean): Uint32Array | undefined => {
    const fits = payload.length <= limit();
    const data = success && fits ? new Uint32Array(payload) : undefined;
    if (success && !fits) onDrop(`${kind} too long`);
    payload = [];
    return data;
  };
  const endOsc = (success: boolean, terminator: string): void => {
    const data = take("OSC", success);
    if (!data) return;
    strings.terminator = terminator;
    own.osc.start.call(osc);
    own.osc.put.call(osc, data, 0, data.length);
    own.osc.end.call(osc, true);
  };

  osc.start = () => {
    payload = [];
  };
  osc.put = put;
  osc.end = (success) => endOsc(success, "\x1b\\");
  dcs.hook = (ident) => {
    dcsIdent = ident;
    payload = [];
  };
  dcs.put = put;
  dcs.unhook = (success) => {
    const data = take("DCS", success);
    if (!data) return;
    own.dcs.hook.call(dcs, dcsIdent, core.collected().params);
    own.dcs.put.call(dcs, data, 0, data.length);
    own.dcs.unhook.call(dcs, true);
  };

  // The parser does not say what ended an OSC, so its BEL is routed as a control.
  core.setTransition(OSC_STRING, BEL, EXECUTE, GROUND);
  parser.setExecuteHandler("\x07", () => {
    if (parser.currentState === OSC_STRING) endOsc(true, "\x07");
    else onBell();
    return true;
  });
  // SOS, PM and APC are to be counted as unhandled, and to hide text in any script.
  for (const final of "X^_") core.setTransition(ESCAPE, final.charCodeAt(0), DISPATCH_ESCAPE, IGNORED_STRING);
  core.setTransition(IGNORED_STRING, NON_ASCII, IGNORE, IGNORED_STRING);

  const header = (): string => {
    const { marks, params, full } = core.collected();
    const numbers = params
      .toArray()
      .map((param) =>
        Array.isArray(param) ? param.map((part) => `:${part < 0 ? "" : part}`).join("") : `;${param}`,
      )
      .join("");
    const [, prefix, intermediates] = /^([<-?]?)(.*)$/.exec(parser.identToString(marks)) as string[];
    return `${prefix}${numbers === ";0" ? "" : numbers.slice(1)}${full}${intermediates}` || "0";
  };
  const text = (): string => {
    let result = "";
    for (let i = 0; i < payload.length; i += MAX_PAYLOAD)
      result += String.fromCodePoint(...payload.slice(i, i + MAX_PAYLOAD));
    return result;
  };
  const strings = {
    terminator: "\x1b\\",
    pending(): string {
      const state = parser.currentState;
      if (state === GROUND) return "";
      if (state <= ESCAPE_INTERMEDIATE) return `\x1b${parser.identToString(core.collected().marks)}`;
      if (state === IGNORED_STRING) return "\x1b^";
      if (state === OSC_STRING) return `\x1b]${text()}`;
      if (state === DCS_STRING) return `\x1bP${header()}${String.fromCharCode(dcsIdent & 0xff)}${text()}`;
      const opening = state < DCS_ENTRY ? "\x1b[" : "\x1bP";
      if (state === CSI_ENTRY || state === DCS_ENTRY) return opening;
      return opening + (state === CSI_IGNORE || state === DCS_IGNORE ? "0<" : header());
    },
  };
  return strings;
}
