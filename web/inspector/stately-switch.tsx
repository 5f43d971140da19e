import type { Transport } from "@connectrpc/connect";
import { ExternalLink } from "lucide-react";
import { type ReactElement, useEffect, useId, useRef, useState } from "react";
import { errorMessage } from "../../proto/errors.js";

/** Off at every opening of the panel. Nothing of Stately's is loaded before the user has agreed. */
export function StatelySwitch({ transport }: { transport: Transport }): ReactElement {
  const [on, setOn] = useState(false);
  const [problem, setProblem] = useState("");
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();

  useEffect(() => {
    if (!on) return undefined;
    const controller = new AbortController();
    const end = (reason: string): void => {
      if (controller.signal.aborted) return;
      setProblem(reason);
      setOn(false);
    };
    import("./stately.js")
      .then(({ sendToStately }) => sendToStately(transport, controller.signal))
      .then(
        () => end(""),
        (error: unknown) => end(`Not sending to Stately: ${errorMessage(error)}.`),
      );
    return () => controller.abort();
  }, [on, transport]);

  function agree(): void {
    dialog.current?.close();
    setProblem("");
    setOn(true);
  }

  return (
    <>
      {problem && <span role="alert">{problem}</span>}
      <button
        type="button"
        data-on={on || undefined}
        onClick={() => (on ? setOn(false) : dialog.current?.showModal())}
      >
        <ExternalLink size={13} aria-hidden />
        {on ? "Stop sending to Stately" : "Stately…"}
      </button>
      <dialog ref={dialog} aria-labelledby={`${id}-title`} aria-describedby={`${id}-text`}>
        <h3 id={`${id}-title`}>Send actor state to a third party?</h3>
        <p id={`${id}-text`}>
          This opens stately.ai in a new window and sends it what this panel shows: the statecharts, ids,
          states, events and context of every actor. It gets no terminal output, clipboard text, environment
          or tokens. Sending ends when you stop it, or close that window or this panel.
        </p>
        <div>
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="button" data-on onClick={agree}>
            Send to stately.ai
          </button>
        </div>
      </dialog>
    </>
  );
}
