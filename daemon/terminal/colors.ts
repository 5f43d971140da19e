// The colours that a program has set with OSC 4, 10, 11 and 12.

import { COLOR_SLOTS, PALETTE_SIZE } from "./theme.js";
import type { ColorRequest, Core } from "./xterm-internals.js";

const REPORT: number = 0;
const SET: number = 1;
const RESET: number = 2;

export interface Colors {
  /** 0xRRGGBB by slot. */
  readonly changed: ReadonlyMap<number, number>;
  replace(changed: ReadonlyMap<number, number>): void;
}

function channels(rgb: number): [number, number, number] {
  return [rgb >> 16, (rgb >> 8) & 0xff, rgb & 0xff];
}

/** The body of the OSC sequence that sets a slot's colour, which is also how it is reported. */
export function colorCommand(slot: number, rgb: number): string {
  const spec = channels(rgb).map((value) => value.toString(16).padStart(2, "0").repeat(2));
  return `${slot < PALETTE_SIZE ? `4;${slot}` : slot - PALETTE_SIZE + 10};rgb:${spec.join("/")}`;
}

export function installColors(core: Core, onQuery: (slot: number) => void): Colors {
  const changed = new Map<number, number>();
  core.handler.onColor((requests) => {
    for (const { type, index, color } of requests) {
      if (index === undefined) for (let slot = 0; slot < PALETTE_SIZE; slot++) changed.delete(slot);
      else if (type === REPORT) onQuery(index);
      else if (color) changed.set(index, (color[0] << 16) | (color[1] << 8) | color[2]);
      else changed.delete(index);
    }
  });
  const request = (index: number, rgb: number | undefined): ColorRequest =>
    rgb === undefined ? { type: RESET, index } : { type: SET, index, color: channels(rgb) };
  const replace = (wanted: ReadonlyMap<number, number>): void => {
    const requests: ColorRequest[] = [];
    for (let slot = 0; slot < COLOR_SLOTS; slot++) {
      if (wanted.get(slot) !== changed.get(slot)) requests.push(request(slot, wanted.get(slot)));
    }
    core.requestColors(requests);
  };
  core.onThemeLoaded(() => core.requestColors([...changed].map(([slot, rgb]) => request(slot, rgb))));
  core.parser.registerEscHandler({ final: "c" }, () => {
    replace(new Map());
    return false;
  });
  return { changed, replace };
}
