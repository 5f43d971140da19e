import type { WebglAddon } from "@xterm/addon-webgl";
import type { Terminal } from "@xterm/xterm";
import { settings } from "../settings.js";

/** Browsers allow about 16 contexts in all. Keeping a few makes a return to a recent tab free. */
const MAX_CONTEXTS: number = 6;
/** Drivers that draw on the processor, where WebGL is slower than the DOM. */
const SOFTWARE: RegExp = /swiftshader|llvmpipe|software|basic render/i;

const HARDWARE_KEY: string = "troupe.graphics";

/** Least recently shown first. */
const addons: Map<Terminal, WebglAddon> = new Map();
let Addon: typeof WebglAddon | undefined;

/** Fetches the WebGL code if it will be used. Without it, terminals draw with the DOM. */
export async function prepareWebgl(): Promise<void> {
  if (!isWanted()) return;
  Addon ??= await import("@xterm/addon-webgl").then(
    (module) => module.WebglAddon,
    () => undefined,
  );
}

/**
 * Has a visible terminal drawn as the settings ask. `onLoss` is told when the browser has taken the
 * context away, and the terminal has gone back to the DOM until it is next shown.
 */
export function chooseDrawing(terminal: Terminal, onLoss: () => void): void {
  const held = addons.get(terminal);
  if (!Addon || !isWanted()) {
    releaseWebgl(terminal);
  } else if (held) {
    addons.delete(terminal);
    addons.set(terminal, held);
  } else {
    for (const old of [...addons.keys()].slice(0, 1 - MAX_CONTEXTS)) releaseWebgl(old);
    const addon = new Addon();
    addon.onContextLoss(() => {
      releaseWebgl(terminal);
      onLoss();
    });
    try {
      terminal.loadAddon(addon);
      addons.set(terminal, addon);
    } catch {
      // This browser has no WebGL 2 to give.
      addon.dispose();
    }
  }
}

export function releaseWebgl(terminal: Terminal): void {
  const addon = addons.get(terminal);
  if (!addon) return;
  addons.delete(terminal);
  const canvases = [...(terminal.element?.querySelectorAll("canvas") ?? [])];
  addon.dispose();
  // Left to the garbage collector, dead contexts would push a live one out.
  for (const canvas of canvases) loseContext(canvas.getContext("webgl2"));
}

function isWanted(): boolean {
  const { drawing } = settings.get();
  if (drawing !== "auto") return drawing === "webgl";
  // Asking costs a context, so the answer is kept for reloads.
  sessionStorage[HARDWARE_KEY] ??= hasHardware();
  return sessionStorage[HARDWARE_KEY] === "true";
}

function hasHardware(): boolean {
  const gl = document.createElement("canvas").getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  if (!gl) return false;
  const names = gl.getExtension("WEBGL_debug_renderer_info");
  const driver: string = gl.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  loseContext(gl);
  return !SOFTWARE.test(driver);
}

function loseContext(gl: WebGL2RenderingContext | null): void {
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
}
