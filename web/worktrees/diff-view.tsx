import { Columns2, FilePen, RefreshCw } from "lucide-react";
import { type ReactElement, useEffect, useId, useRef, useState } from "react";
import type { DiffWorktreeResponse } from "../../proto/gen/troupe/v1/worktree_pb.js";
import { load, save } from "../platform.js";
import type { Workspace } from "../tabs/workspace.js";
import { IconButton } from "../ui/icon-button.js";
import { NARROW } from "../ui/panels.js";
import { Counts, changeOf, type DiffRequest, FileSection } from "./file-section.js";
import { count } from "./wording.js";

const FILES_AT_ONCE: number = 300;
const LAYOUT_KEY: string = "troupe.diff";

interface DiffProps {
  readonly workspace: Workspace;
  readonly request: DiffRequest;
  readonly diff: DiffWorktreeResponse;
  readonly busy: boolean;
  onRefresh(): void;
  onScope(uncommittedOnly: boolean): void;
}

/** A diff's commits and files on the left, and its changes on the right. */
export function DiffView({ workspace, request, diff, busy, onRefresh, onScope }: DiffProps): ReactElement {
  const [wantsSplit, setSplit] = useState(
    () => load<{ split: boolean }>(localStorage, LAYOUT_KEY).split === true,
  );
  const [filter, setFilter] = useState("");
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  const id = useId();
  const changes = useRef<HTMLElement>(null);
  useEffect(() => {
    if (document.activeElement?.matches("h2")) changes.current?.focus();
  }, []);
  const { files, totalFiles, commits } = diff;
  const matching = files.filter(({ path }) => path.toLowerCase().includes(filter.trim().toLowerCase()));
  const shown = matching.slice(0, limit);
  const sum = (field: "additions" | "deletions"): number =>
    files.reduce((total, file) => total + file[field], 0);
  const toggleSplit = (): void => {
    save(localStorage, LAYOUT_KEY, { split: !wantsSplit });
    setSplit(!wantsSplit);
  };
  const jump = (index: number): void => {
    const section = document.getElementById(`${id}-${index}`);
    section?.scrollIntoView();
    section?.querySelector("button")?.focus({ preventScroll: true });
  };

  return (
    <>
      <div className="diff-bar">
        <span>{count(totalFiles, "file")}</span>
        <Counts additions={sum("additions")} deletions={sum("deletions")} />
        <input
          aria-label="Filter files"
          placeholder="Filter files"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
        <IconButton
          labelled
          icon={FilePen}
          label="Uncommitted only"
          aria-pressed={request.uncommittedOnly}
          onClick={() => onScope(!request.uncommittedOnly)}
        />
        {!NARROW.matches && (
          <IconButton
            labelled
            icon={Columns2}
            label="Side by side"
            aria-pressed={wantsSplit}
            onClick={toggleSplit}
          />
        )}
        <IconButton icon={RefreshCw} label="Refresh the diff" disabled={busy} onClick={onRefresh} />
      </div>
      <div className="diff">
        <nav aria-label="Changed files">
          <ul>
            {shown.map((file, index) => (
              <li key={file.path}>
                <button type="button" title={`${file.path} (${changeOf(file)})`} onClick={() => jump(index)}>
                  <span className="letter" data-change={changeOf(file)}>
                    {changeOf(file)[0]}
                  </span>
                  <span className="clipped">
                    {/[^/]*\/?$/.exec(file.path)}{" "}
                    <span className="quiet">{file.path.replace(/\/?[^/]*\/?$/, "")}</span>
                  </span>
                  <Counts {...file} />
                </button>
              </li>
            ))}
          </ul>
          {commits.length > 0 && <h3>{count(diff.worktree?.status?.ahead ?? 0, "commit")}</h3>}
          <ul>
            {commits.map((commit) => (
              <li key={commit.id} className="commit" title={commit.author}>
                <code className="quiet">{commit.id.slice(0, 8)}</code> {commit.subject}
              </li>
            ))}
          </ul>
        </nav>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must be able to. */}
        <section ref={changes} className="files" aria-label="Changes" aria-busy={busy} tabIndex={0}>
          {shown.map((file, index) => (
            <FileSection
              key={file.path}
              {...request}
              workspace={workspace}
              file={file}
              id={`${id}-${index}`}
              split={wantsSplit && !NARROW.matches}
            />
          ))}
          {matching.length === 0 && (
            <p className="review-empty">{files.length > 0 ? "No file matches." : "Nothing has changed."}</p>
          )}
          {matching.length > limit && (
            <p className="file-note">
              <button type="button" className="button" onClick={() => setLimit(limit + FILES_AT_ONCE)}>
                Show more files
              </button>
              {count(matching.length - limit, "more file")}
            </p>
          )}
          {totalFiles > files.length && (
            <p className="file-note">
              {count(totalFiles - files.length, "further file")} changed. Read them with git diff.
            </p>
          )}
        </section>
      </div>
    </>
  );
}
