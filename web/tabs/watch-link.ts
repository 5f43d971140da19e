import { errorMessage } from "../../proto/errors.js";
import { AccessService } from "../../proto/gen/troupe/v1/access_pb.js";
import type { Tab } from "./tab.js";
import type { Workspace } from "./workspace.js";

/** Copies a link with which someone else can watch the tab's session. The tab's clipboard attempt says how that went. */
export async function copyWatchLink(tab: Tab, workspace: Workspace): Promise<void> {
  const { sessionId } = tab;
  // A link that names no session would show them all.
  if (!sessionId) return;
  try {
    const { url } = await tab.services.connection
      .client(AccessService)
      .createLink({ sessionId, readOnly: true });
    // Behind a proxy or a port forward, the daemon does not know the address at which it is reached.
    tab.clipboard.copyOutput(`${location.origin}/${new URL(url).hash}`);
    workspace.say({
      text: "The link lets one browser watch this session. It must be opened within ten minutes.",
    });
  } catch (error) {
    workspace.say({ text: `No link was made: ${errorMessage(error)}.` });
  }
}
