/** Blanks, and the frame of a prompt box. */
export const FILLER: RegExp = /[\s\u2500-\u259f]/gu;
/** What stands before a person's words: a sign such as >, › or ❯, perhaps ending a name, as in `aider>`. */
const PROMPT_SIGN: RegExp = /^[\s\u2500-\u259f]*(?:[\w.-]*>+|[›❯»➜▶λ$%#*!]|(?:you|user):)\s/iu;

/**
 * Whether the screen shows `typed` as a person's entry: whole rows, however it
 * is wrapped over them, that start at a prompt sign or are the last written.
 * The same letters in a sentence, a menu or a status line do not count.
 */
export function shownAsTyped(typed: string, viewportLines: readonly string[]): boolean {
  const wanted = typed.replace(FILLER, "");
  const rows = viewportLines.map((line) => line.replace(FILLER, ""));
  const lastWritten = rows.findLastIndex(Boolean);
  return viewportLines.some((line, first) => {
    const sign = PROMPT_SIGN.exec(line)?.[0] ?? "";
    let shown = line.slice(sign.length).replace(FILLER, "");
    if (!shown) return false;
    let row = first;
    while (shown !== wanted && wanted.startsWith(shown) && ++row < rows.length) shown += rows[row];
    return shown === wanted && (sign !== "" || row === lastWritten);
  });
}
