import { type ISearchOptions, type ISearchResultChangeEvent, SearchAddon } from "@xterm/addon-search";
import type { Terminal } from "@xterm/xterm";
import { ArrowDown, ArrowUp, CaseSensitive, Regex, X } from "lucide-react";
import { type KeyboardEvent, type ReactElement, useEffect, useRef, useState } from "react";
import { currentTheme } from "../settings.js";
import type { Tab } from "../tabs/tab.js";
import { IconButton } from "./icon-button.js";

/** Matches past this many are found one by one, but not highlighted or counted. */
const MAX_MATCHES: number = 1000;
const HIGHLIGHTS: Record<"light" | "dark", string> = { light: "#fbe7a1", dark: "#5c4a1a" };

interface Query {
  readonly text: string;
  readonly caseSensitive: boolean;
  readonly regex: boolean;
}

/** The window's last search, which the next one offers again. */
let lastQuery: Query = { text: "", caseSensitive: false, regex: false };

export function SearchBar({ tab, terminal }: { tab: Tab; terminal: Terminal }): ReactElement {
  const addon = useRef<SearchAddon>(null);
  const field = useRef<HTMLInputElement>(null);
  const [query, setQuery] = useState<Query>(lastQuery);
  const [result, setResult] = useState("");

  useEffect(() => {
    const search = new SearchAddon({ highlightLimit: MAX_MATCHES });
    terminal.loadAddon(search);
    search.onDidChangeResults((change) => setResult(describe(change)));
    addon.current = search;
    field.current?.focus();
    field.current?.select();
    // While it has highlights, the addon selects its match again after all output, and Ctrl+C would copy that.
    const rest = (): void => search.clearDecorations();
    terminal.textarea?.addEventListener("focus", rest);
    return () => {
      terminal.textarea?.removeEventListener("focus", rest);
      search.dispose();
    };
  }, [terminal]);

  // The newest output is at the bottom, so a search goes upwards.
  const find = (next: Query, upwards: boolean): void => {
    const color = HIGHLIGHTS[currentTheme()];
    const options: ISearchOptions = {
      ...next,
      decorations: {
        matchBackground: color,
        matchOverviewRuler: color,
        activeMatchColorOverviewRuler: color,
      },
    };
    if (next !== query) {
      // A new query starts from the end again, and the addon would keep highlights for other options.
      terminal.clearSelection();
      addon.current?.clearDecorations();
    }
    setQuery(next);
    lastQuery = next;
    try {
      addon.current?.[upwards ? "findPrevious" : "findNext"](next.text, options);
      tab.selectedText();
      if (!next.text) setResult("");
    } catch {
      addon.current?.clearDecorations();
      setResult("Invalid pattern");
    }
  };
  const close = (): void => {
    tab.local.update({ searching: false });
    tab.focus();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter") find(query, !event.shiftKey);
    if (event.key === "Escape") close();
  };
  const toggle = (option: "caseSensitive" | "regex"): { "aria-pressed": boolean; onClick(): void } => ({
    "aria-pressed": query[option],
    onClick: () => find({ ...query, [option]: !query[option] }, true),
  });

  return (
    <search className="search floating">
      <input
        ref={field}
        aria-label="Find in scrollback"
        placeholder="Find"
        spellCheck={false}
        value={query.text}
        onChange={({ target }) => find({ ...query, text: target.value }, true)}
        onKeyDown={onKeyDown}
      />
      <span className="result" aria-live="polite">
        {result}
      </span>
      <IconButton icon={CaseSensitive} label="Match case" {...toggle("caseSensitive")} />
      <IconButton icon={Regex} label="Regular expression" {...toggle("regex")} />
      <IconButton icon={ArrowUp} label="Earlier match" hint="Enter" onClick={() => find(query, true)} />
      <IconButton
        icon={ArrowDown}
        label="Later match"
        hint="Shift+Enter"
        onClick={() => find(query, false)}
      />
      <IconButton icon={X} label="Close search" hint="Escape" onClick={close} />
    </search>
  );
}

function describe({ resultIndex, resultCount }: ISearchResultChangeEvent): string {
  if (resultCount === 0) return "No matches";
  const count = resultCount >= MAX_MATCHES ? `${MAX_MATCHES}+` : resultCount;
  return resultIndex < 0 ? `${count} matches` : `${resultIndex + 1} of ${count}`;
}
