import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Owns what was started, and ends it in reverse order, once. */
export class Scope {
  private readonly cleanUps: (() => unknown)[] = [];
  private closing: Promise<void> | undefined;

  /**
   * Starts something and ends it with the scope, even if the scope closes while it is starting.
   * Refuses once closed, so that work which outlives an interrupt starts nothing new.
   */
  own<T>(start: () => T | Promise<T>, end: (started: T) => unknown): Promise<T> {
    if (this.closing) throw new Error("the benchmark is ending");
    const starting = Promise.resolve().then(start);
    this.cleanUps.push(() => starting.then(end, () => {}));
    return starting;
  }

  child() {
    return this.own(
      () => new Scope(),
      (scope) => scope.close(),
    );
  }

  folder() {
    return this.own(
      () => realpathSync(mkdtempSync(join(tmpdir(), "troupe-bench-"))),
      (path) => rm(path, { recursive: true, force: true, maxRetries: 5 }),
    );
  }

  close() {
    this.closing ??= (async () => {
      for (const cleanUp of this.cleanUps.reverse()) {
        try {
          await cleanUp();
        } catch (error) {
          console.error("A clean-up failed:", error);
          process.exitCode ||= 1;
        }
      }
    })();
    return this.closing;
  }
}
