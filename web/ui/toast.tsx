import { X } from "lucide-react";
import { type ReactElement, useEffect } from "react";
import { useStore } from "../store.js";
import type { Workspace } from "../tabs/workspace.js";
import { IconButton, keepFocus } from "./icon-button.js";

/** Long enough to read two sentences. */
export const MESSAGE_MS: number = 8000;

/** What the window as a whole has to say. */
export function Toast({ workspace }: { workspace: Workspace }): ReactElement {
  const toast = useStore(workspace.layout, (layout) => layout.toast);
  useEffect(() => {
    const timer = toast && setTimeout(() => workspace.say(undefined), MESSAGE_MS);
    return () => clearTimeout(timer);
  }, [workspace, toast]);
  const act = (): void => {
    workspace.say(undefined);
    toast?.action?.run();
  };
  return (
    <div className="toasts" aria-live="polite">
      {toast && (
        <div className="toast floating">
          <span>{toast.text}</span>
          {toast.action && (
            <button type="button" className="button" onMouseDown={keepFocus} onClick={act}>
              {toast.action.label}
            </button>
          )}
          <IconButton icon={X} label="Dismiss message" onClick={() => workspace.say(undefined)} />
        </div>
      )}
    </div>
  );
}
