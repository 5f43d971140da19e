import { errorMessage } from "../../proto/errors.js";
import { AgentService } from "../../proto/gen/troupe/v1/agent_service_pb.js";
import { MAX_IMAGE_BYTES, MIB } from "../../proto/limits.js";
import type { Tab } from "../tabs/tab.js";
import type { Workspace } from "../tabs/workspace.js";

/** Saves each image and pastes its path: one to a paste, since that is how agents know one. */
export async function pasteImages(
  workspace: Workspace,
  tab: Tab,
  sessionId: string,
  files: File[],
): Promise<void> {
  for (const [index, file] of files.entries()) {
    try {
      if (file.size > MAX_IMAGE_BYTES) throw new Error(`an image has at most ${MAX_IMAGE_BYTES / MIB} MiB`);
      const data = new Uint8Array(await file.arrayBuffer());
      const { paste } = await workspace.services.connection
        .client(AgentService)
        .saveImage({ sessionId, data });
      if (tab.sessionId !== sessionId) throw new Error("the tab shows another session now");
      tab.clipboard.paste(index > 0 ? ` ${paste}` : paste);
    } catch (error) {
      workspace.say({ text: `${file.name} was not pasted: ${errorMessage(error)}.` });
    }
  }
}
