// OSC 8 links. xterm.js keeps them in a table, with a listener for every row that shows one, so that
// each scroll costs as much as there are links. Here a cell holds its link's text and there is no table.

import { applyStyle, penStyle } from "./style.js";
import { CELL_WORDS, type Core, extendedOf, HAS_EXTENDED, type Line, wordsOf } from "./xterm-internals.js";

/** Characters in a link's id and address: the 250 and 2,083 that other terminals allow. */
export const MAX_LINK_LENGTH: number = 2334;
/** Characters in the different links of one row. Text past that is drawn without its link. */
const MAX_ROW_LINKS_LENGTH: number = 8192;

function linkAt(line: Line, col: number): string | 0 {
  const extended = (wordsOf(line)[col * CELL_WORDS + 2] as number) & HAS_EXTENDED;
  return extended ? (extendedOf(line)[col]?.urlId ?? 0) : 0;
}

export function installLinks({ links, buffers, handler }: Core): void {
  links.registerLink = ({ id = "", uri }) => {
    const link = `${id};${uri}`;
    return link.length <= MAX_LINK_LENGTH ? link : 0;
  };
  links.getLinkData = (link) => ({ uri: link.slice(link.indexOf(";") + 1) });
  // Called before each character of a link is drawn.
  links.addLineToLink = (link, row) => {
    const line = buffers.active.lines.get(row);
    if (linkAt(line, buffers.active.x - 1) === link) return;
    const present = new Set([link]);
    for (let col = 0; col < line.length; col++) {
      const other = linkAt(line, col);
      if (other) present.add(other);
    }
    let length = 0;
    for (const other of present) length += other.length;
    const pen = handler.getAttrData();
    if (length > MAX_ROW_LINKS_LENGTH) applyStyle({ ...penStyle(pen), link: "" }, pen);
  };
}
