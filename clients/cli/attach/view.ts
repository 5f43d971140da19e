import { setTimeout as delay } from "node:timers/promises";
import type { AttachResponse } from "../../../proto/gen/troupe/v1/attach_pb.js";
import type { Exit } from "../../../proto/gen/troupe/v1/session_pb.js";
import type { TroupeClient } from "../../sdk/client.js";
import { Display } from "./display.js";
import { Keyboard } from "./keyboard.js";
import { Link } from "./link.js";
import { Scrollback, type ScrollKey } from "./scrollback.js";
import { borrowTerminal } from "./terminal.js";

const ENDING_SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
/** How long a detach waits for the keys before it to arrive. */
const SETTLE_MS: number = 1000;

export interface ControlKey {
  readonly name: string;
  /** The control character that the key sends. */
  readonly character: string;
}

export interface ViewKeys {
  readonly detachKey: ControlKey;
  readonly scrollKey: ScrollKey;
}

/** Why a view ended. */
export type Ending =
  | { readonly cause: "session"; readonly exit: Exit | undefined }
  | { readonly cause: "detach"; readonly delivered: boolean }
  | { readonly cause: "signal"; readonly signal: NodeJS.Signals };

/** Shows a session in the user's terminal, which is theirs again when this settles. One view a process. */
export async function view(
  client: TroupeClient,
  sessionId: string,
  { detachKey, scrollKey }: ViewKeys,
): Promise<Ending> {
  const { stdin, stdout } = process;
  const stopped = new AbortController();
  const link = new Link(client, sessionId);
  const display = new Display({
    repaint: () => link.repaint(),
    readScreen: () => client.sessions.readScreen({ sessionId, styled: true }),
  });
  const scrollback = new Scrollback(scrollKey, display, async () => {
    return (await client.sessions.readScreen({ sessionId, styled: true, history: {} })).lines;
  });
  const hint = `${detachKey.name} detaches`;
  const refuse = (message: string): void => display.notice(`input was dropped: ${message}`);
  let hinted = false;
  let exit: Exit | undefined;

  async function receive({ kind }: AttachResponse): Promise<void> {
    if (kind.case === "refusal") refuse(kind.value.message);
    if (kind.case === "snapshot") {
      await display.snapshot(kind.value);
      if (!hinted) display.notice(`${hint}; ${scrollKey.name} scrolls back`);
      hinted = true;
    }
    if (kind.case !== "event") return;
    const event = kind.value.kind;
    if (event.case === "output") await display.output(event.value);
    if (event.case === "exit") exit = event.value;
  }

  let giveBack = (): void => {};
  try {
    return await new Promise<Ending>((resolve, reject) => {
      const keyboard = new Keyboard(detachKey.character, {
        input: (typed) => {
          const left = scrollback.filter(typed);
          if (left && !link.type(left)) refuse("too much is waiting for the daemon");
        },
        refuse,
        detach: () => {
          stdin.pause();
          const settled = Promise.race([link.settled().then(() => true), delay(SETTLE_MS, false)]);
          void settled.then((delivered) => resolve({ cause: "detach", delivered }));
        },
      });
      const hangUp = (): void => resolve({ cause: "signal", signal: "SIGHUP" });
      const resize = (): void => {
        link.claimSize();
        link.repaint();
        scrollback.draw();
      };

      for (const signal of ENDING_SIGNALS) process.on(signal, () => resolve({ cause: "signal", signal }));
      process.on("SIGTSTP", () => {
        giveBack();
        process.kill(process.pid, "SIGSTOP");
        giveBack = borrowTerminal();
        resize();
      });
      stdin.on("end", hangUp).on("error", hangUp);
      giveBack = borrowTerminal();
      stdin.on("data", (bytes: Buffer) => keyboard.push(bytes));
      stdout.on("resize", resize);
      const outage = (): void => display.notice(`waiting for the daemon; ${hint}`);
      link.run({ receive, outage }, stopped.signal).then(() => resolve({ cause: "session", exit }), reject);
    });
  } finally {
    stopped.abort();
    stdin.pause();
    display.close();
    giveBack();
  }
}
