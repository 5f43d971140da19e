import type { MessageInitShape } from "@bufbuild/protobuf";
import { createClient } from "@connectrpc/connect";
import type { TabActor } from "../../daemon/actors/tab.js";
import type { TabEvent } from "../../daemon/actors/tab-schema.js";
import { Channel } from "../../proto/channel.js";
import { type SyncWindowRequestSchema, TabService } from "../../proto/gen/troupe/page/v1/tab_pb.js";
import { randomId } from "../platform.js";
import { type Connection, FOREVER } from "./connection.js";

type Request = MessageInitShape<typeof SyncWindowRequestSchema>;

/**
 * Keeps the daemon's tab actors equal to the page's. Nothing is queued while disconnected:
 * each connection begins with the whole state.
 */
export class WindowSync {
  readonly windowId: string = randomId();
  /** By tab id. */
  readonly actors: Map<string, TabActor> = new Map();
  private requests: Channel<Request> | undefined;

  /** `replaces` is the id that this window had before a reload. */
  constructor(connection: Connection, replaces: string) {
    void connection.persist(FOREVER, async (transport, signal) => {
      const requests = new Channel<Request>();
      const tabs = [...this.actors.values()].map(stateOf);
      requests.push({ kind: { case: "start", value: { windowId: this.windowId, replaces, tabs } } });
      this.requests = requests;
      try {
        await createClient(TabService, transport).syncWindow(requests, { signal });
      } finally {
        this.requests = undefined;
        requests.end();
      }
      throw new Error("the daemon stopped following this window");
    });
  }

  opened(actor: TabActor): void {
    this.actors.set(actor.id, actor);
    this.requests?.push({ kind: { case: "opened", value: stateOf(actor) } });
  }

  took(tabId: string, event: TabEvent): void {
    this.requests?.push({ kind: { case: "event", value: { tabId, json: JSON.stringify(event) } } });
  }

  closed(tabId: string): void {
    this.actors.delete(tabId);
    this.requests?.push({ kind: { case: "closed", value: tabId } });
  }
}

function stateOf(actor: TabActor): { tabId: string; json: string } {
  return { tabId: actor.id, json: JSON.stringify(actor.getPersistedSnapshot()) };
}
