import { Activity, Bot, Columns2, Command as CommandIcon, Keyboard, PanelLeft, Plus } from "lucide-react";
import type { ReactElement } from "react";
import { useStore } from "../store.js";
import type { Workspace } from "../tabs/workspace.js";
import { COMMANDS, type Command, isAllowed, keysOf } from "./commands.js";
import { IconButton, type IconButtonProps } from "./icon-button.js";
import { panels } from "./panels.js";
import { TabStrip } from "./tab-strip.js";

/** The tabs, and the window's tools. */
export function TopBar({ workspace }: { workspace: Workspace }): ReactElement {
  const shown = useStore(workspace.layout, (layout) => layout.shown);
  const inspector = useStore(panels, (open) => open.inspector);
  const grant = useStore(workspace.services.connection.state, (state) => state.grant);
  const tool = (command: Command, props: IconButtonProps): ReactElement | false =>
    isAllowed(command, grant) && (
      <IconButton hint={keysOf(command)} onClick={() => command.run(workspace)} {...props} />
    );
  return (
    <div className="top-bar">
      {tool(COMMANDS.sidebar, { icon: PanelLeft, label: "Sidebar" })}
      <TabStrip workspace={workspace} />
      {tool(COMMANDS.newTerminal, { icon: Plus, label: "New terminal" })}
      {tool(COMMANDS.newAgent, { icon: Bot, label: "New agent" })}
      <div className="tools">
        <span className="wide-only">
          {tool(COMMANDS.split, { icon: Columns2, label: "Split", "aria-pressed": shown.length > 1 })}
          {tool(COMMANDS.inspector, { icon: Activity, label: "Inspector", "aria-pressed": inspector })}
          {tool(COMMANDS.shortcuts, { icon: Keyboard, label: "Keyboard shortcuts" })}
        </span>
        {tool(COMMANDS.palette, { icon: CommandIcon, label: "Command palette" })}
      </div>
    </div>
  );
}
