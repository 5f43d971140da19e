import { useSyncExternalStore } from "react";

/** An immutable value that components and plain code can both follow. */
export interface Store<T> {
  get(): T;
  update(change: Partial<T>): void;
  /** Returns the function that unsubscribes. */
  subscribe(listener: () => void): () => void;
}

export function createStore<T extends object>(initial: T): Store<T> {
  const listeners = new Set<() => void>();
  let value = initial;
  return {
    get: () => value,
    update(change: Partial<T>): void {
      value = { ...value, ...change };
      for (const listener of [...listeners]) listener();
    },
    subscribe(listener: () => void): () => void {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** `select` must return a part of the value, not a new object. */
export function useStore<T, S>(store: Store<T>, select: (value: T) => S): S {
  return useSyncExternalStore(store.subscribe, () => select(store.get()));
}

/** Resolves with the first truthy result of `select`. */
export function whenStore<T, S>(store: Store<T>, select: (value: T) => S | undefined | false): Promise<S> {
  return new Promise((resolve) => {
    const check = (): void => {
      const found = select(store.get());
      if (!found) return;
      unsubscribe();
      resolve(found);
    };
    const unsubscribe = store.subscribe(check);
    check();
  });
}
