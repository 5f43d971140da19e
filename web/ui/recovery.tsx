import { type ReactElement, useEffect, useId, useRef } from "react";
import type { Tab } from "../tabs/tab.js";
import { MODIFIER } from "./notice.js";

/** The text of a blocked copy, in a field that the browser's own Copy works on. */
export function Recovery({ tab, attemptId }: { tab: Tab; attemptId: string }): ReactElement {
  const field = useRef<HTMLTextAreaElement>(null);
  const instructions = useId();
  useEffect(() => {
    // Only from this tab's own controls: the user may have moved on while the copy was pending.
    if (field.current?.closest(".pane")?.contains(document.activeElement)) field.current.focus();
  }, []);
  const dismiss = (): void => {
    tab.send({ type: "recovery.dismissed", attemptId });
    tab.focus();
  };
  return (
    <div className="recovery floating">
      <p id={instructions} role="alert">
        The browser blocked the copy. Select the text below and press {MODIFIER}+C to copy it manually.
      </p>
      <textarea
        ref={field}
        aria-label="Text to copy manually"
        aria-describedby={instructions}
        readOnly
        rows={5}
        value={tab.clipboard.textOf(attemptId)}
        onFocus={({ currentTarget }) => currentTarget.select()}
        onKeyDown={({ key }) => key === "Escape" && dismiss()}
      />
      <button type="button" className="button" onClick={dismiss}>
        Dismiss
      </button>
    </div>
  );
}
