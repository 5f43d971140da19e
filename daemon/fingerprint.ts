import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

/** Tells one build of a script from another. */
export function fingerprint(script: string | URL): string {
  return createHash("sha256").update(readFileSync(script)).digest("hex").slice(0, 16);
}
