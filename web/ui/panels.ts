import { createStore, type Store } from "../store.js";
import type { Tab } from "../tabs/tab.js";

/** What is open over and around the terminals. */
export interface Panels {
  readonly dialog?: "palette" | "newSession" | "shortcuts" | "worktree" | "replay";
  readonly inspector: boolean;
  /** The sidebar at phone width, where it covers the terminal. */
  readonly drawer: boolean;
  /** The tab whose history panel is open, and the record that it opens with. */
  readonly history?: { readonly tab: Tab; readonly recordId?: bigint };
  readonly renaming?: Tab;
}

export const panels: Store<Panels> = createStore<Panels>({ inspector: false, drawer: false });

/** The same width as in the style sheets. */
export const NARROW: MediaQueryList = matchMedia("(max-width: 640px)");
