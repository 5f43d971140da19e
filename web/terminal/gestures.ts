// Turns what happens in a terminal's element into facts for its tab. The tab's machine decides the rest.
import type { TabEvent } from "../../daemon/actors/tab-schema.js";
import { IS_MAC } from "../platform.js";
import type { TabClipboard } from "./clipboard.js";
import { meaningOf } from "./keys.js";
import type { Renderer } from "./renderer.js";

/** How far a pressed pointer moves before it is a drag and no longer a click. */
const DRAG_PIXELS: number = 3;

export interface GestureListener {
  /** Sends the event if the machine has a transition for it. */
  offer(event: TabEvent): boolean;
  isAgent(): boolean;
  /** Brings the selection up to date, and returns its text, live or retained. */
  selectedText(): string | undefined;
  selected(text: string): void;
  readonly clipboard: TabClipboard;
}

/** Listens until `signal` aborts. */
export function watchGestures(renderer: Renderer, tab: GestureListener, signal: AbortSignal): void {
  watchKeys(renderer, tab);
  watchPointer(renderer, tab, signal);
  watchClipboard(renderer, tab, signal);
  watchView(renderer, tab, signal);
  watchTouch(renderer, signal);
}

function watchKeys({ terminal }: Renderer, tab: GestureListener): void {
  // Returning false keeps the key from xterm.js, and leaves it to the browser.
  terminal.attachCustomKeyEventHandler((event) => {
    if (event.type !== "keydown") return true;
    const hasSelection = tab.selectedText() !== undefined;
    const meaning = meaningOf(event, { mac: IS_MAC, agent: tab.isAgent(), hasSelection });
    switch (meaning.kind) {
      case "modifier":
        return true;
      case "browser":
        return false;
      case "copy":
        if (meaning.gesture !== "native") event.preventDefault();
        tab.clipboard.copy(meaning.gesture);
        return false;
      case "asyncPaste":
        event.preventDefault();
        tab.clipboard.paste();
        return false;
      case "terminal":
        if (hasSelection) tab.offer({ type: "key.pressed" });
        if (meaning.data === undefined) return true;
        event.preventDefault();
        terminal.input(meaning.data);
        return false;
    }
  });
}

function watchPointer({ terminal, element }: Renderer, tab: GestureListener, signal: AbortSignal): void {
  /** A Shift-press that has not moved yet. */
  let shiftPress: MouseEvent | undefined;
  let synthetic = false;
  let down = false;
  /** Input goes ahead of timers, so the next press must call this off. */
  let lateRelease: number | undefined;

  const press = (event: MouseEvent): void => {
    const target = event.target as Element;
    const primary = event.button === 0 && !(IS_MAC && event.ctrlKey);
    if (synthetic || !primary || !target.closest(".xterm") || target.closest(".scrollbar")) return;
    clearTimeout(lateRelease);
    down = true;
    tab.offer({ type: "pointer.pressed" });
    if (event.shiftKey && terminal.modes.mouseTrackingMode === "none") shiftPress = event;
    else terminal.clearSelection();
  };

  // With no program capturing the mouse, xterm.js takes Shift as "extend", and the drag that the hint
  // promises would select nothing, or from some earlier click. So that drag begins again without Shift.
  const move = ({ clientX, clientY }: MouseEvent): void => {
    if (!shiftPress || Math.hypot(clientX - shiftPress.clientX, clientY - shiftPress.clientY) < DRAG_PIXELS) {
      return;
    }
    const start = { clientX: shiftPress.clientX, clientY: shiftPress.clientY, detail: shiftPress.detail };
    shiftPress = undefined;
    terminal.clearSelection();
    synthetic = true;
    terminal.element?.dispatchEvent(new MouseEvent("mousedown", { ...start, buttons: 1, cancelable: true }));
    synthetic = false;
  };

  const release = (): void => {
    if (!down) return;
    down = false;
    shiftPress = undefined;
    tab.selectedText();
    tab.offer({ type: "pointer.released" });
  };

  element.addEventListener("mousedown", press, { capture: true, signal });
  addEventListener("mousemove", move, { capture: true, signal });
  // On the window, these come after xterm.js's own listeners. It swallows a release that it reports
  // to the program, and such a gesture selects nothing.
  addEventListener("mouseup", release, { signal });
  const releaseSoon = (): void => {
    if (down) lateRelease = setTimeout(release);
  };
  addEventListener("mouseup", releaseSoon, { capture: true, signal });
  addEventListener("blur", release, { signal });
  terminal.onSelectionChange(() => tab.selected(terminal.getSelection()));
}

function watchClipboard({ terminal, element }: Renderer, tab: GestureListener, signal: AbortSignal): void {
  const first = { capture: true, signal };
  element.addEventListener("copy", (event) => tab.clipboard.copyEvent(event), first);
  element.addEventListener(
    "paste",
    (event) => {
      event.preventDefault();
      event.stopPropagation();
      tab.clipboard.paste(event.clipboardData?.getData("text/plain") ?? "");
    },
    first,
  );
  // A browser enables its Copy menu item for a selection of its own, or when this event is cancelled.
  element.addEventListener("beforecopy", (event) => tab.selectedText() && event.preventDefault(), { signal });
  element.addEventListener(
    "contextmenu",
    () => {
      const text = tab.selectedText();
      if (!text || !terminal.textarea) return;
      terminal.textarea.value = text;
      terminal.textarea.select();
    },
    { signal },
  );
}

function watchView({ terminal }: Renderer, tab: GestureListener, signal: AbortSignal): void {
  const { textarea, buffer } = terminal;
  textarea?.addEventListener("focus", () => tab.offer({ type: "focus.entered" }), { signal });
  textarea?.addEventListener(
    "blur",
    // The browser's own prompt for clipboard access blurs the window, and the terminal stays its focus.
    () => document.activeElement === textarea || tab.offer({ type: "focus.left" }),
    { signal },
  );

  let scrolledUp = false;
  const checkScroll = (): void => {
    const { viewportY, baseY } = buffer.active;
    if (scrolledUp === viewportY < baseY) return;
    scrolledUp = !scrolledUp;
    tab.offer({ type: scrolledUp ? "scroll.leftBottom" : "scroll.reachedBottom" });
  };
  terminal.onScroll(checkScroll);
  terminal.onResize(checkScroll);
  terminal.onWriteParsed(checkScroll);
}

/** xterm.js 6 does not scroll by touch, so a swipe becomes what a wheel would have done. */
function watchTouch({ terminal, element }: Renderer, signal: AbortSignal): void {
  let lastY = 0;
  const start = ({ touches }: TouchEvent): void => {
    lastY = touches[0]?.clientY ?? 0;
  };
  const move = (event: TouchEvent): void => {
    const touch = event.touches[0];
    const screen = terminal.element?.querySelector(".xterm-screen");
    if (!touch || !screen || event.touches.length > 1) return;
    const rowHeight = screen.clientHeight / terminal.rows;
    const rows = Math.trunc((lastY - touch.clientY) / rowHeight);
    lastY -= rows * rowHeight;
    if (terminal.buffer.active.type === "normal" && terminal.modes.mouseTrackingMode === "none") {
      terminal.scrollLines(rows);
      return;
    }
    const { clientX, clientY } = touch;
    const wheel = {
      clientX,
      clientY,
      deltaY: Math.sign(rows),
      deltaMode: WheelEvent.DOM_DELTA_LINE,
      bubbles: true,
    };
    for (let row = 0; row < Math.abs(rows); row++) screen.dispatchEvent(new WheelEvent("wheel", wheel));
  };
  element.addEventListener("touchstart", start, { passive: true, signal });
  element.addEventListener("touchmove", move, { passive: true, signal });
}
