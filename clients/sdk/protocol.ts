import type { Transport } from "@connectrpc/connect";

export type HeadersInit = ConstructorParameters<typeof Headers>[0];

/** One way of carrying calls to a daemon. */
export interface Protocol extends Transport {
  /** Fails the open calls, and drops the connection. */
  close(): void;
}

/** For a protocol that is slow to load: that waits for the first call. */
export function lazily(load: () => Promise<Protocol>): Protocol {
  let loading: Promise<Protocol> | undefined;
  const loaded = (): Promise<Protocol> => {
    loading ??= load();
    return loading;
  };
  return {
    unary: async (...call) => (await loaded()).unary(...call),
    stream: async (...call) => (await loaded()).stream(...call),
    close: () => void loading?.then((protocol) => protocol.close()),
  };
}
