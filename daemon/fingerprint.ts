import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";

/** Tells one build of a script from another. */
export function fingerprint(script: string | URL): string {
  return createHash("sha256").update(readFileSync(script)).digest("hex").slice(0, 16);
}

/** Returns a check of whether the script is another build by now, or gone. It is read again only after a write. */
export function watchBuild(script: URL): () => boolean {
  const writtenAt = (): number | undefined => statSync(script, { throwIfNoEntry: false })?.ctimeMs;
  let seenAt = writtenAt();
  const first = fingerprint(script);
  let replaced = false;
  return () => {
    const at = writtenAt();
    if (at !== seenAt) replaced = at === undefined || fingerprint(script) !== first;
    seenAt = at;
    return replaced;
  };
}
