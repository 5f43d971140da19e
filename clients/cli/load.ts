// A file of its own in dist/, because code that comes from V8's cache cannot `import()`.

/** Imports another bundle of dist/. */
export function loadBuilt<T>(name: string): Promise<T> {
  return import(new URL(name, import.meta.url).href);
}
