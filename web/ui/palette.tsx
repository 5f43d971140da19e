import { Command } from "cmdk";
import { type ReactElement, useState } from "react";
import { useStore } from "../store.js";
import { detailOf, endingOf, labelOf } from "../tabs/session-facts.js";
import type { Workspace } from "../tabs/workspace.js";
import { ALL_COMMANDS, COMMANDS, isAllowed, keysOf } from "./commands.js";
import { closeDialog, Dialog } from "./dialog.js";

/** Every command, and every running session, by typing the start of some of its words. */
export function Palette({ workspace }: { workspace: Workspace }): ReactElement {
  const { sessions, projects } = useStore(workspace.services.catalog, (catalog) => catalog);
  const { grant } = workspace.services.connection.state.get();
  const [query, setQuery] = useState("");
  const choose = (run: () => void) => (): void => {
    closeDialog();
    run();
  };

  const commandItems = ALL_COMMANDS.filter((command) => command !== COMMANDS.palette)
    .filter((command) => isAllowed(command, grant) && finds(query, command.title, command.keywords))
    .map((command) => ({
      rank: rankOf(query, command.title),
      item: (
        <Command.Item
          key={command.title}
          value={command.title}
          onSelect={choose(() => command.run(workspace))}
        >
          <span className="clipped">{command.title}</span>
          {command.shortcut && <kbd>{keysOf(command)}</kbd>}
        </Command.Item>
      ),
    }));
  const sessionItems = [...sessions.values()].flatMap((session) => {
    const label = labelOf(session);
    const project = projects.find(({ id }) => id === session.projectId)?.name;
    const detail = [project, detailOf(session)].filter(Boolean).join(" · ");
    if (endingOf(session) || !finds(query, label, detail, session.id)) return [];
    const item = (
      <Command.Item
        key={session.id}
        value={session.id}
        onSelect={choose(() => workspace.openSession(session.id))}
      >
        <span className="clipped">{label}</span>
        <span className="detail clipped">{detail}</span>
      </Command.Item>
    );
    return { rank: rankOf(query, label), item };
  });
  const groups = [
    { heading: "Commands", items: commandItems.toSorted(byRank) },
    { heading: "Sessions", items: sessionItems.toSorted(byRank) },
  ].flatMap((group) => (group.items[0] ? { ...group, rank: group.items[0].rank } : []));

  return (
    <Dialog label="Command palette" className="palette">
      {/* Its own filter takes scattered letters for a match, so that Enter after "clear" would close the tab. */}
      <Command label="Command palette" loop vimBindings={false} shouldFilter={false}>
        <Command.Input
          placeholder="Type a command or a session’s name"
          value={query}
          onValueChange={setQuery}
        />
        <Command.Empty>Nothing matches.</Command.Empty>
        <Command.List>
          {groups.toSorted(byRank).map(({ heading, items }) => (
            <Command.Group key={heading} heading={heading}>
              {items.map(({ item }) => item)}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
    </Dialog>
  );
}

/** In lower case, with one space before each word. Scripts without spaces have a word for each character. */
function wordsOf(text: string): string {
  return ` ${text}`
    .toLowerCase()
    .replace(/\p{Ideographic}/gu, " $&")
    .replace(/[\s\p{P}]+/gu, " ")
    .trimEnd();
}

/** Whether each word of the query starts a word of these texts. */
function finds(query: string, ...texts: (string | undefined)[]): boolean {
  const words = wordsOf(texts.join(" "));
  return wordsOf(query)
    .split(/(?= )/)
    .every((start) => words.includes(start));
}

/** A whole name comes first, then one that starts so, then one that has the words, and last what was found otherwise. */
function rankOf(query: string, name: string): number {
  const [typed, words] = [wordsOf(query), wordsOf(name)];
  return [words === typed, words.startsWith(typed), finds(query, name), true].indexOf(true);
}

function byRank(a: { rank: number }, b: { rank: number }): number {
  return a.rank - b.rank;
}
