/** Takes a value at once, or returns false to leave it to the reader. */
export type Take<T> = (value: T) => boolean;

/**
 * A stream that may hand a value over in the tick in which it comes. It does so only while its
 * reader waits, so the order holds. This keeps a key and its echo out of chains of promises.
 */
export interface Express<T> extends AsyncIterable<T> {
  express?(take: Take<T>): void;
}

/** A stream that `produce` feeds. It may offer a value instead, while it has nothing else to yield. */
export function expressly<T>(produce: (offer: Take<T>) => AsyncIterator<T>): Express<T> {
  let taker: Take<T> | undefined;
  return {
    [Symbol.asyncIterator]: () => produce((value) => taker?.(value) ?? false),
    express: (take) => {
      taker = take;
    },
  };
}
