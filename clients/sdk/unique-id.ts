/** It need only differ from the others, and loading node:crypto would slow every command that makes one. */
export function uniqueId(): string {
  const random = (): number => Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
  return [Date.now(), random(), random()].map((part) => part.toString(36)).join("");
}
