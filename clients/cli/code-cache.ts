// Keeps what V8 compiled for a command, since compiling it again would take a third of the command's time.
// From version 22.1 on, Node has such a cache of its own.
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { findHome } from "../../proto/home.js";

/**
 * Compiles `source`, with the cache of this name if it is from the same file and Node. Otherwise a run that
 * succeeds leaves one. No failure of the cache fails the command. `filename` must change with the source,
 * since V8 tells sources apart only by their length.
 */
export function compileCached(source: string, filename: string, name: string | undefined): Script {
  const file = name && attempt(() => cacheFile(name));
  const stamp = Buffer.from(`${filename} ${process.version} ${process.arch}\n`);
  const stored = file ? attempt(() => readFileSync(file)) : undefined;
  const cachedData = stored?.subarray(0, stamp.length).equals(stamp)
    ? stored.subarray(stamp.length)
    : undefined;
  const script = new Script(source, { filename, cachedData });
  if (file && (!cachedData || script.cachedDataRejected)) {
    process.once("exit", (code) => {
      if (code === 0) attempt(() => store(file, Buffer.concat([stamp, script.createCachedData()])));
    });
  }
  return script;
}

/** The cache is code, so it is kept only where nobody else can write. */
function cacheFile(name: string): string | undefined {
  const { state } = findHome();
  const { uid, mode } = statSync(state);
  return uid === process.getuid?.() && (mode & 0o077) === 0 ? join(state, "cache", name) : undefined;
}

/** V8 runs a cache unchecked, so not even a power cut may leave half of one. */
function store(file: string, data: Buffer): void {
  const partial = `${file}.${process.pid}`;
  attempt(() => mkdirSync(dirname(file), { mode: 0o700 }));
  try {
    writeFileSync(partial, data, { mode: 0o600, flush: true });
    renameSync(partial, file);
  } finally {
    rmSync(partial, { force: true });
  }
}

function attempt<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}
