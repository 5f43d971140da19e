import type { Plugin } from "esbuild";

/** What the quick commands import of these modules, and seldom call. To import more fails the build. */
const DEFERRED: Readonly<Record<string, readonly string[]>> = {
  "node:child_process": ["spawn"],
  "node:crypto": ["createHash", "randomUUID"],
  "node:fs/promises": ["realpath"],
  "node:timers/promises": ["setTimeout"],
};

/** Loads those of Node's modules at their first use. Together they take a quarter as long as Node's start. */
export const deferredBuiltins: Plugin = {
  name: "deferred-builtins",
  setup(build): void {
    const namespace = "deferred";
    build.onResolve({ filter: /^node:/ }, ({ path }) => (DEFERRED[path] ? { path, namespace } : undefined));
    build.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: DEFERRED[path]
        ?.map(
          (name) =>
            `export const ${name} = (...args) => process.getBuiltinModule("${path}").${name}(...args);`,
        )
        .join("\n"),
    }));
  },
};
