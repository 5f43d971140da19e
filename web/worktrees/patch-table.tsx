import type { NamedExoticComponent } from "react";
import { memo, type ReactElement, type ReactNode, useMemo, useState } from "react";
import { type Line, pairUp, parsePatch } from "./patch.js";
import { count } from "./wording.js";

/** Drawn at a time, since a table of tens of thousands of rows would stall the page and its terminals. */
export const LINES_AT_ONCE: number = 1000;
const MAX_LINE_CHARS: number = 2000;
/** Controls, and the characters that hide or reorder the code around them. */
const INVISIBLE: RegExp = /([\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff])/;
const SIGNS: Record<Line["kind"], string> = { note: "", context: " ", added: "+", deleted: "−" };

interface PatchProps {
  readonly patch: string;
  readonly split: boolean;
}

export const PatchTable: NamedExoticComponent<PatchProps> = memo(function PatchTable({
  patch,
  split,
}: PatchProps): ReactElement {
  const all = useMemo(() => parsePatch(patch), [patch]);
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const lines = all.slice(0, limit);
  const rows = split ? pairUp(lines) : lines.map((line) => [line, line] as const);
  const row = ([before, after]: (typeof rows)[number], index: number): ReactElement => (
    <tr key={index}>
      {before?.kind === "note" ? (
        <td colSpan={split ? 4 : 3} data-kind="note">
          {visible(before.text.slice(0, MAX_LINE_CHARS))}
        </td>
      ) : (
        <>
          <td data-kind={before?.kind} data-number={before?.oldNumber ?? ""} />
          {split && <Code line={before} />}
          <td data-kind={after?.kind} data-number={after?.newNumber ?? ""} />
          <Code line={after} />
        </>
      )}
    </tr>
  );
  return (
    <>
      <table className="patch" role="presentation">
        <colgroup>
          <col className="numbers" />
          {split && <col />}
          <col className="numbers" />
          <col />
        </colgroup>
        <tbody>{rows.map(row)}</tbody>
      </table>
      {all.length > limit && (
        <p className="file-note">
          <button type="button" className="button" onClick={() => setLimit(limit + LINES_AT_ONCE)}>
            Show more
          </button>
          {count(all.length - limit, "more line")}
        </p>
      )}
    </>
  );
});

/** The sign and the numbers are drawn by the style sheet, so that they are not copied with the code. */
function Code({ line }: { line: Line | undefined }): ReactElement {
  if (!line) return <td />;
  const { kind, changed: [start, end] = [0, 0] } = line;
  // A file with CRLF has one on every line. It shows only where it is the change.
  const text = (end < line.text.length ? line.text.replace(/\r$/, "") : line.text).slice(0, MAX_LINE_CHARS);
  return (
    <td data-kind={kind} data-sign={SIGNS[kind]}>
      {visible(text.slice(0, start))}
      {end > start && <mark>{visible(text.slice(start, end))}</mark>}
      {visible(text.slice(end))}
      {line.text.length > MAX_LINE_CHARS && (
        <small>{count(line.text.length - MAX_LINE_CHARS, "more character")}</small>
      )}
    </td>
  );
}

export function visible(text: string): ReactNode {
  if (!INVISIBLE.test(text)) return text;
  const show = (part: string, index: number): ReactNode =>
    index % 2 ? (
      <small key={index}>U+{part.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}</small>
    ) : (
      part
    );
  return text.split(INVISIBLE).map(show);
}
