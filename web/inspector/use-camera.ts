import { type DOMAttributes, type RefObject, useCallback, useEffect, useRef, useState } from "react";
import type { Rect, Subject } from "./chart-layout.js";

/** Where the chart's origin is in its frame, in pixels, and how much it is magnified. */
export interface View {
  readonly x: number;
  readonly y: number;
  readonly scale: number;
}

export interface Camera {
  readonly view: View;
  readonly handlers: DOMAttributes<HTMLElement>;
  zoom(factor: number): void;
  /** Frames a part of the chart, at no more than its natural size. */
  show(part: Rect): void;
}

export const ZOOM_STEP: number = 1.25;
const MIN_SCALE: number = 0.1;
/** Below this, the chart's text is under 9 px. */
const READABLE_SCALE: number = 0.75;
const MAX_SCALE: number = 3;
/** Pixels left around what is shown. */
const MARGIN: number = 16;
/** A press that travels further than this, in pixels, is a drag and not a click. */
const CLICK_SLOP: number = 4;
const PAN_KEYS: Record<string, readonly [number, number]> = {
  ArrowLeft: [60, 0],
  ArrowRight: [-60, 0],
  ArrowUp: [0, 60],
  ArrowDown: [0, -60],
};

/** Pan and zoom by mouse, touch and keys. It frames `subject` whenever that or the frame's size changes. */
export function useCamera(frame: RefObject<HTMLElement | null>, whole: Rect, subject: Subject): Camera {
  const [view, setView] = useState<View>({ x: 0, y: 0, scale: 1 });
  const pointers = useRef(new Map<number, { x: number; y: number }>()).current;

  const show = useCallback(
    ({ x, y, width, height, heart }: Subject): void => {
      const { clientWidth, clientHeight } = frame.current as HTMLElement;
      const room = Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height);
      const scale = Math.max(heart ? READABLE_SCALE : MIN_SCALE, Math.min(1, room));
      /** Along one axis: as near to the heart as it can be without leaving the subject. */
      const offset = (space: number, start: number, length: number, wanted: number = start): number => {
        const spare = Math.max(0, length - (space - 2 * MARGIN) / scale) / 2;
        const middle = start + length / 2;
        return space / 2 - Math.max(middle - spare, Math.min(middle + spare, wanted)) * scale;
      };
      setView({
        scale,
        x: offset(clientWidth, x, width, heart?.x),
        y: offset(clientHeight, y, height, heart?.y),
      });
    },
    [frame],
  );

  /** Keeps the point under the pointer still, or else the frame's centre. */
  const zoom = useCallback(
    (factor: number, at?: { x: number; y: number }): void => {
      const box = (frame.current as HTMLElement).getBoundingClientRect();
      const [x, y] = at ? [at.x - box.x, at.y - box.y] : [box.width / 2, box.height / 2];
      setView((old) => {
        const scale = Math.max(MIN_SCALE, Math.min(MAX_SCALE, old.scale * factor));
        const ratio = scale / old.scale;
        return { scale, x: x - (x - old.x) * ratio, y: y - (y - old.y) * ratio };
      });
    },
    [frame],
  );

  const pan = (dx: number, dy: number): void => setView((old) => ({ ...old, x: old.x + dx, y: old.y + dy }));

  useEffect(() => {
    const observer = new ResizeObserver(() => frame.current && show(subject));
    observer.observe(frame.current as HTMLElement);
    return () => observer.disconnect();
  }, [frame, show, subject]);

  useEffect(() => {
    const element = frame.current as HTMLElement;
    const onWheel = (event: WheelEvent): void => {
      event.preventDefault();
      // A pinch on a touchpad arrives as small wheel movements with Ctrl.
      zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), event);
    };
    // React's own wheel listeners are passive, and so cannot keep the page from scrolling.
    element.addEventListener("wheel", onWheel, { passive: false });
    return () => element.removeEventListener("wheel", onWheel);
  }, [frame, zoom]);

  const handlers: DOMAttributes<HTMLElement> = {
    onPointerDown(event): void {
      if (event.isPrimary) pointers.clear();
      if (event.button === 0) pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    },
    onPointerMove({ pointerId, clientX: x, clientY: y, buttons, currentTarget }): void {
      const last = pointers.get(pointerId);
      if (!last || buttons === 0) return;
      if (!currentTarget.hasPointerCapture(pointerId)) {
        if (Math.hypot(x - last.x, y - last.y) < CLICK_SLOP) return;
        // Capturing also keeps the click from the state that the drag began on.
        currentTarget.setPointerCapture(pointerId);
      }
      const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
      pointers.set(pointerId, { x, y });
      if (!other) pan(x - last.x, y - last.y);
      else
        zoom(
          Math.hypot(x - other.x, y - other.y) / (Math.hypot(last.x - other.x, last.y - other.y) || 1),
          other,
        );
    },
    onPointerUp: (event) => pointers.delete(event.pointerId),
    onPointerCancel: (event) => pointers.delete(event.pointerId),
    onKeyDown(event): void {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const shift = PAN_KEYS[event.key];
      if (shift) pan(...shift);
      else if (event.key === "+" || event.key === "=") zoom(ZOOM_STEP);
      else if (event.key === "-") zoom(1 / ZOOM_STEP);
      else if (event.key === "0") show(whole);
      else return;
      event.preventDefault();
    },
  };

  return { view, handlers, zoom, show };
}
