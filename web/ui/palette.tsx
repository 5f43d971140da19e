import { Command } from "cmdk";
import type { ReactElement } from "react";
import { useStore } from "../store.js";
import { detailOf, endingOf, labelOf } from "../tabs/session-facts.js";
import type { Workspace } from "../tabs/workspace.js";
import { ALL_COMMANDS, COMMANDS, isAllowed, keysOf } from "./commands.js";
import { closeDialog, Dialog } from "./dialog.js";

/** Every command, and every running session, by typing part of its name. */
export function Palette({ workspace }: { workspace: Workspace }): ReactElement {
  const { sessions, projects } = useStore(workspace.services.catalog, (catalog) => catalog);
  const { grant } = workspace.services.connection.state.get();
  const choose = (run: () => void) => (): void => {
    closeDialog();
    run();
  };
  return (
    <Dialog label="Command palette" className="palette">
      <Command label="Command palette" loop vimBindings={false}>
        <Command.Input placeholder="Type a command or a session’s name" />
        <Command.Empty>Nothing matches.</Command.Empty>
        <Command.List>
          <Command.Group heading="Commands">
            {ALL_COMMANDS.filter((command) => command !== COMMANDS.palette && isAllowed(command, grant)).map(
              (command) => (
                <Command.Item
                  key={command.title}
                  value={command.title}
                  onSelect={choose(() => command.run(workspace))}
                >
                  <span className="clipped">{command.title}</span>
                  {command.shortcut && <kbd>{keysOf(command)}</kbd>}
                </Command.Item>
              ),
            )}
          </Command.Group>
          <Command.Group heading="Sessions">
            {[...sessions.values()]
              .filter((session) => !endingOf(session))
              .map((session) => (
                <Command.Item
                  key={session.id}
                  value={`${labelOf(session)} ${session.branch} ${session.id}`}
                  onSelect={choose(() => workspace.openSession(session.id))}
                >
                  <span className="clipped">{labelOf(session)}</span>
                  <span className="detail clipped">
                    {[projects.find(({ id }) => id === session.projectId)?.name, detailOf(session)]
                      .filter(Boolean)
                      .join(" · ")}
                  </span>
                </Command.Item>
              ))}
          </Command.Group>
        </Command.List>
      </Command>
    </Dialog>
  );
}
