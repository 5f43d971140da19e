// Which output makes some terminal type a reply. This is wider than what Troupe's emulator
// answers, since it must hold for whichever terminal a user attaches from.

import { bodyOf, MAX_BODY_BYTES, type Sequence } from "./sequences.js";

const ENQ: number = 0x05;
const DECID: number = 0x9a;
/** The final bytes of the sequences that make up most output, none of which asks without a prefix. */
const DRAWING_FINALS: Set<number> = new Set(new TextEncoder().encode("mABCDGHJK"));

const CSI_QUERY: RegExp = anyOf([
  /[>=]?[\d:;]*c/, // DA1, DA2, DA3
  /\??[\d:;]*n/, // DSR, and the cursor's position
  /\??[\d:;]*\$p/, // DECRQM
  />[\d:;]*q/, // XTVERSION
  /0*(?:11|1[3-689]|2[01])(?:[:;][\d:;]*)?t/, // XTWINOPS: the window's state, place, size and title
  /\?[\d:;]*[ugmS]/, // kitty's keyboard flags, XTQFMTKEYS, XTQMODKEYS, XTSMGRAPHICS
  />4;\?m/, // XTQMODKEYS, as Gemini spells it
  /[\d:;]*x/, // DECREQTPARM
  /[\d:;]*(?:\$[uw]|&u|"v|\*y|'\|)/, // DECRQTSR, DECRQPSR, DECRQUPSS, DECRQDE, DECRQCRA, DECRQLP
  /[\d:;]*#[|R]/, // XTREPORTSGR, XTREPORTCOLORS
  /\?2048h/, // Size reports in the input, the first of which comes at once
]);

/** DECRQSS, XTGETTCAP and XTGETXRES. */
const DCS_QUERY: RegExp = /^[\d:;]*(?:\$q|\+[qQ])/;

const OSC_QUERY: RegExp = anyOf([
  // A question mark in place of a value: colours, the clipboard, the font. Titles, directories,
  // links, notifications and sized text hold free text, which may be just that.
  /(?!0*(?:[0-2]|[7-9]|66|99|777);)\d+;(?:.*[;=])?\?(?:;.*)?/,
  /22;\?.*/, // The pointer's shape
  /6[0-2](?:;.*)?/, // Which features xterm allows
  /99;(?:[^;]*:)?p=(?:\?|alive)(?:[:;].*)?/, // kitty's notifications
  /(?:5113|5522);.*/, // kitty's file transfer and clipboard, which acknowledge every request
  /1337;(?:Report|Request|Capabilities).*/, // iTerm2
]);

/** Lists of colours, in which a question may come at any place. */
const OSC_LIST: RegExp = /^0*(?:[45]|1\d|21);/;

export function isAnsweredControl(code: number): boolean {
  return code === ENQ || code === DECID;
}

/**
 * Whether a terminal may reply to a sequence that has ended, or whose kept body is full. In that
 * case the rest is unknown, and the answer is yes if the rest could make it a query.
 */
export function isAnswered(sequence: Sequence): boolean {
  const { type, body, length } = sequence;
  const overlong = length === MAX_BODY_BYTES;
  const prefixed = body[0] === 0x3e || body[0] === 0x3f;
  if (type === "CSI" && !prefixed && DRAWING_FINALS.has(body[length - 1] as number)) return false;
  const text = bodyOf(sequence);
  switch (type) {
    case "ESC":
      return text === "Z";
    case "CSI":
      return overlong || CSI_QUERY.test(text);
    case "DCS":
      return DCS_QUERY.test(text);
    case "OSC":
      return OSC_QUERY.test(text) || (overlong && OSC_LIST.test(text));
    case "APC":
      // kitty acknowledges a graphics command that has an id, unless told to be quiet.
      return /^G(?:[^;]*,)?[iI]=/.test(text) && !/^G(?:[^;]*,)?q=2/.test(text);
    default:
      return false;
  }
}

function anyOf(patterns: RegExp[]): RegExp {
  return new RegExp(`^(?:${patterns.map((pattern) => pattern.source).join("|")})$`, "s");
}
