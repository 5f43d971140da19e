import { type HTMLAttributes, useEffect, useId } from "react";

interface List {
  /** For the element that holds the rows and takes the focus. */
  readonly list: HTMLAttributes<HTMLElement>;
  row(index: number): HTMLAttributes<HTMLElement>;
}

/** Selection in a list by click, arrow keys, Home and End. `selected` is -1 for none. */
export function useList(length: number, selected: number, select: (index: number) => void): List {
  const prefix = useId();
  const current = selected < 0 ? undefined : `${prefix}-${selected}`;
  useEffect(() => {
    if (current) document.getElementById(current)?.scrollIntoView({ block: "nearest" });
  }, [current]);
  return {
    list: {
      tabIndex: 0,
      "aria-activedescendant": current,
      onKeyDown(event): void {
        const targets: Record<string, number> = {
          ArrowUp: selected - 1,
          ArrowDown: selected + 1,
          Home: 0,
          End: length,
        };
        const target = targets[event.key];
        if (target === undefined || length === 0) return;
        event.preventDefault();
        select(Math.max(0, Math.min(length - 1, target)));
      },
    },
    row: (index) => ({
      id: `${prefix}-${index}`,
      "aria-selected": index === selected,
      onClick: () => select(index),
    }),
  };
}
