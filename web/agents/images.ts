import type { ClipboardEvent, DOMAttributes, DragEvent } from "react";
import type { Tab } from "../tabs/tab.js";
import type { Workspace } from "../tabs/workspace.js";

/** The handlers with which an agent's terminal takes images that are pasted or dropped on it. */
export function imageHandlers(workspace: Workspace, tab: Tab): DOMAttributes<HTMLElement> {
  const take = (event: ClipboardEvent | DragEvent, files: File[]): void => {
    if (files.length === 0 || !tab.isAgent()) return;
    event.preventDefault();
    event.stopPropagation();
    tab.focus();
    const { sessionId } = tab;
    import("./paste-images.js").then(
      ({ pasteImages }) => pasteImages(workspace, tab, sessionId, files),
      () => workspace.say({ text: "The image was not pasted. Reload once the daemon is running." }),
    );
  };
  return {
    onPasteCapture(event: ClipboardEvent): void {
      const files = [...event.clipboardData.files].filter(({ type }) => type.startsWith("image/"));
      const text = event.clipboardData.getData("text/plain").trim();
      // An office program copies a picture of its text too, and a file manager the name of its file.
      if (!text || files.some(({ name }) => text.endsWith(name))) take(event, files);
    },
    onDragOver(event: DragEvent): void {
      if (tab.isAgent() && event.dataTransfer.types.includes("Files")) event.preventDefault();
    },
    onDrop: (event: DragEvent): void => take(event, [...event.dataTransfer.files]),
  };
}
