import type { MessageInitShape } from "@bufbuild/protobuf";
import { createClient } from "@connectrpc/connect";
import { errorMessage } from "../../proto/errors.js";
import {
  type Record as LedgerRecord,
  LedgerService,
  type RecordFilterSchema,
} from "../../proto/gen/troupe/v1/ledger_pb.js";
import { type Connection, throwIfRefused } from "../link/connection.js";
import { createStore, type Store } from "../store.js";

const PAGE_SIZE: number = 100;

export interface Records {
  /** Newest first. */
  readonly records: readonly LedgerRecord[];
  readonly more: boolean;
  readonly loading: boolean;
  readonly error: string;
}

/** The latest records that fit a filter, kept up to date. It holds as many pages as were asked for. */
export class RecordList {
  readonly state: Store<Records> = createStore<Records>({
    records: [],
    more: true,
    loading: false,
    error: "",
  });
  private readonly closing: AbortController = new AbortController();
  private room: number = 0;

  constructor(
    private readonly connection: Connection,
    private readonly filter: MessageInitShape<typeof RecordFilterSchema>,
  ) {}

  /** Reads the next page, if there is one and none is on its way. */
  async loadMore(): Promise<void> {
    const { records, more, loading, error } = this.state.get();
    if (!more || loading || error) return;
    const first = this.room === 0;
    const request = { filter: this.filter, pageSize: PAGE_SIZE, pageToken: records.at(-1)?.id.toString() };
    this.room += PAGE_SIZE;
    this.state.update({ loading: true });
    try {
      const page = await this.connection.persist(
        this.closing.signal,
        (transport, signal) => createClient(LedgerService, transport).listRecords(request, { signal }),
        throwIfRefused,
      );
      if (!page) return;
      this.merge(page.records, { loading: false, more: page.nextPageToken !== "" });
      if (first) await this.follow(page.revision);
    } catch (failure) {
      this.state.update({ loading: false, error: errorMessage(failure) });
    }
  }

  close(): void {
    this.closing.abort();
  }

  private async follow(revision: bigint): Promise<void> {
    const request = { filter: this.filter, sinceRevision: revision };
    await this.connection.persist(
      this.closing.signal,
      async (transport, signal) => {
        for await (const change of createClient(LedgerService, transport).watchRecords(request, { signal })) {
          const { records, more } = this.state.get();
          // One that is older than the last would hide those between them from the next page.
          const oldest = more ? (records.at(-1)?.id ?? 0n) : 0n;
          this.merge(change.records.filter(({ id }) => id >= oldest));
          request.sinceRevision = change.revision;
        }
      },
      throwIfRefused,
    );
  }

  private merge(changed: readonly LedgerRecord[], change: Partial<Records> = {}): void {
    const now = { ...this.state.get(), ...change };
    const byId = new Map([...now.records, ...changed].map((record) => [record.id, record]));
    const all = [...byId.values()].sort((a, b) => Number(b.id - a.id));
    this.state.update({ ...now, records: all.slice(0, this.room), more: now.more || all.length > this.room });
  }
}
