import { load, save } from "./platform.js";
import { createStore, type Store } from "./store.js";

export interface Settings {
  readonly theme: "system" | "light" | "dark";
  /** In CSS pixels. */
  readonly fontSize: number;
  readonly screenReader: boolean;
  /** "auto" draws with WebGL where a graphics card does the work. */
  readonly drawing: "auto" | "webgl" | "dom";
  readonly sidebar: boolean;
}

export const DEFAULT_SETTINGS: Settings = {
  theme: "system",
  fontSize: 13,
  screenReader: false,
  drawing: "auto",
  sidebar: true,
};

const KEY: string = "troupe.settings";
const MIN_FONT_SIZE: number = 8;
const MAX_FONT_SIZE: number = 32;
const systemIsLight: MediaQueryList = matchMedia("(prefers-color-scheme: light)");

function stored(): Settings {
  return { ...DEFAULT_SETTINGS, ...load<Settings>(localStorage, KEY) };
}

/** Shared by all windows of the browser. Its listeners are also told when the system's theme changes. */
export const settings: Store<Settings> = createStore(stored());

export function changeSettings(change: Partial<Settings>): void {
  settings.update(change);
  save(localStorage, KEY, settings.get());
}

export function changeFontSize(step: number): void {
  const fontSize = Math.min(MAX_FONT_SIZE, Math.max(MIN_FONT_SIZE, settings.get().fontSize + step));
  changeSettings({ fontSize });
}

export function currentTheme(): "light" | "dark" {
  const { theme } = settings.get();
  if (theme !== "system") return theme;
  return systemIsLight.matches ? "light" : "dark";
}

/** Keeps the document's theme, and the settings themselves, in step with the system and other windows. */
export function followSettings(): void {
  const paint = (): void => document.documentElement.setAttribute("data-theme", currentTheme());
  paint();
  settings.subscribe(paint);
  systemIsLight.addEventListener("change", () => settings.update({}));
  addEventListener("storage", ({ key }) => key === KEY && settings.update(stored()));
}
