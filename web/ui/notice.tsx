import { useSelector } from "@xstate/react";
import { Check, TriangleAlert } from "lucide-react";
import { type ReactElement, useEffect } from "react";
import type { Notice as NoticeKind } from "../../daemon/actors/tab-schema.js";
import { MAX_INPUT_BYTES, MIB } from "../../proto/limits.js";
import { IS_MAC } from "../platform.js";
import type { Tab } from "../tabs/tab.js";
import { MESSAGE_MS } from "./toast.js";

export const MODIFIER: string = IS_MAC ? "Cmd" : "Ctrl";
const SUCCESS_MS: number = 2500;

const TEXTS: Record<NoticeKind, string> = {
  copied: "Copied",
  programCopied: "The program copied text to your clipboard",
  programCopyBlocked: "The program tried to copy text, and the browser blocked it.",
  pasteBlocked: `The browser blocked reading the clipboard. Paste with ${MODIFIER}+V, Shift+Insert or its Paste menu.`,
  pasteTooLarge: `Nothing was pasted: the limit is ${MAX_INPUT_BYTES / MIB} MiB.`,
  pasteRefused: "The paste was not delivered: the session has changed, or does not take this page’s input.",
  pasteWithoutSession: "Nothing was pasted: this tab has no running session.",
  inputLost: "Some typed keys were dropped, because they could not be delivered in time.",
};

/** The outcome of the tab's last clipboard attempt or lost input, for a moment. */
export function Notice({ tab }: { tab: Tab }): ReactElement {
  const notice = useSelector(tab.actor, ({ context }) => context.notice);
  const success = notice === "copied" || notice === "programCopied";
  useEffect(() => {
    if (!notice) return undefined;
    const timer = setTimeout(() => tab.send({ type: "notice.dismissed" }), success ? SUCCESS_MS : MESSAGE_MS);
    return () => clearTimeout(timer);
  }, [tab, notice, success]);
  const Icon = success ? Check : TriangleAlert;
  return (
    <div className="notices" aria-live="polite">
      {notice && (
        <div className="notice floating" data-success={success}>
          <Icon size={14} aria-hidden />
          {TEXTS[notice]}
        </div>
      )}
    </div>
  );
}
