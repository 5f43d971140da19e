/** At most `units` UTF-16 units of a text. Half of a character is left out, since it cannot be encoded. */
export function startOf(text: string, units: number): string {
  return text.slice(0, units).replace(/[\ud800-\udbff]$/, "");
}

/** A text of at most `units`, which ends in an ellipsis if it was longer. */
export function shorten(text: string, units: number): string {
  return text.length <= units ? text : `${startOf(text, units - 1)}…`;
}
