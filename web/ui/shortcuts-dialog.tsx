import type { ReactElement } from "react";
import { ALL_COMMANDS, keysOf } from "./commands.js";
import { Dialog, DialogTitle } from "./dialog.js";
import { MODIFIER } from "./notice.js";
import { SELECT_GESTURE } from "./pane-footer.js";

type Row = readonly [what: string, ...keys: string[]];

const SECTIONS: Record<string, readonly Row[]> = {
  Anywhere: ALL_COMMANDS.filter(({ shortcut }) => shortcut).map((command) => [
    command.title,
    keysOf(command),
  ]),
  "In the terminal": [
    ["Select, also when the program has the mouse", SELECT_GESTURE],
    ["Copy the selection", `${MODIFIER}+C`, "Ctrl+Insert", "Ctrl+Shift+C"],
    ["Interrupt, when nothing is selected", "Ctrl+C"],
    ["Paste", `${MODIFIER}+V`, "Shift+Insert", "Ctrl+Shift+V"],
    ["Line break in an agent’s prompt", "Ctrl+Enter", "Shift+Enter"],
    ["Scroll", "Shift+PageUp", "Shift+PageDown"],
  ],
  "On a tab": [
    ["Go to another", "←", "→"],
    ["Move it", "Shift+←", "Shift+→"],
    ["Rename it", "F2"],
    ["Close it", "Delete"],
  ],
};

export function ShortcutsDialog(): ReactElement {
  return (
    <Dialog label="Keyboard shortcuts" className="shortcuts">
      <div className="dialog-content">
        <DialogTitle>Keyboard shortcuts</DialogTitle>
        {Object.entries(SECTIONS).map(([heading, rows]) => (
          <div key={heading}>
            <h3>{heading}</h3>
            <dl>
              {rows.map(([what, ...keys]) => (
                <div key={what}>
                  <dt>{what}</dt>
                  <dd>
                    {keys.map((key) => (
                      <kbd key={key}>{key}</kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </div>
        ))}
      </div>
    </Dialog>
  );
}
