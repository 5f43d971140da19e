import { load, save } from "../platform.js";

const KEY: string = "troupe.layout";

/** A window's layout by sessions, as kept for a reload. */
export interface SavedLayout {
  readonly windowId: string;
  readonly tabs: string[];
  readonly shown: string[];
  readonly active: string;
}

export function loadLayout(): Partial<SavedLayout> {
  return load<SavedLayout>(sessionStorage, KEY);
}

export function saveLayout(layout: SavedLayout): void {
  save(sessionStorage, KEY, layout);
}
