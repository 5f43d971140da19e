/** The same test as xterm.js's, so that the two agree on the selection modifier. */
export const IS_MAC: boolean = navigator.platform.startsWith("Mac");

/** An id that is unique across machines. `crypto.randomUUID` is absent on plain HTTP. */
export function randomId(): string {
  const words = crypto.getRandomValues(new Uint32Array(2));
  return Array.from(words, (word) => word.toString(16).padStart(8, "0")).join("");
}

const STORAGE_VERSION: number = 1;

/** What `save` stored, unless it is damaged or from a newer release. */
export function load<T>(storage: Storage, key: string): Partial<T> {
  try {
    const { version, ...stored } = JSON.parse(storage.getItem(key) ?? "{}");
    return version === STORAGE_VERSION ? stored : {};
  } catch {
    return {};
  }
}

export function save(storage: Storage, key: string, value: object): void {
  storage.setItem(key, JSON.stringify({ version: STORAGE_VERSION, ...value }));
}
