// The answers that xterm.js lacks or gets wrong. It gives the others itself: device attributes,
// status, modes and the size in characters.

import { Theme } from "../../proto/gen/troupe/v1/session_pb.js";
import { cursorShape } from "./modes.js";
import { penStyle, sgrParams } from "./style.js";
import type { Core } from "./xterm-internals.js";

/** Programs choose their workarounds by this name, so it is the emulator's. */
const VERSION: string = "xterm.js(6.0.0)";

export function installQueries(core: Core, theme: Theme, reply: (text: string) => void): void {
  const { parser, handler, buffers, service, screen } = core;
  const answer = (text: string): true => {
    reply(text);
    return true;
  };
  const position = (): string => {
    const { x, y, scrollTop } = buffers.active;
    return `${y + 1 - (service.decPrivateModes.origin ? scrollTop : 0)};${Math.min(x + 1, screen.cols)}`;
  };

  parser.registerCsiHandler({ final: "n" }, ({ params }) => params[0] === 6 && answer(`\x1b[${position()}R`));
  parser.registerCsiHandler({ prefix: "?", final: "n" }, ({ params }) => {
    if (params[0] === 996) return answer(`\x1b[?997;${theme === Theme.LIGHT ? 2 : 1}n`);
    return params[0] === 6 && answer(`\x1b[?${position()}R`);
  });
  parser.registerCsiHandler(
    { prefix: ">", final: "q" },
    ({ params }) => params[0] === 0 && answer(`\x1bP>|${VERSION}\x1b\\`),
  );
  handler.registerDcsHandler({ intermediates: "$", final: "q" }, (setting) => {
    if (setting === "m") return answer(`\x1bP1$r${sgrParams(penStyle(handler.getAttrData()))}m\x1b\\`);
    return setting === " q" && cursorShape(core) > 0 && answer(`\x1bP1$r${cursorShape(core)} q\x1b\\`);
  });
  // Claude Code reports its state in OSC 7501 only to a terminal that echoes this query.
  handler.registerOscHandler(7501, (data) => data === "?" && answer("\x1b]7501;?\x1b\\"));
}
