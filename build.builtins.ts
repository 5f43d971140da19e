import type { Plugin } from "esbuild";

/** Every command imports these modules, and few call them. */
const DEFERRED: RegExp = /^node:(child_process|crypto|fs\/promises|timers\/promises)$/;

/** Loads those of Node's modules at their first use. Together they take a quarter as long as Node's start. */
export const deferredBuiltins: Plugin = {
  name: "deferred-builtins",
  setup(build): void {
    const namespace = "deferred";
    build.onResolve({ filter: DEFERRED }, ({ path }) => ({ path, namespace }));
    build.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: `for (const name of ${JSON.stringify(Object.keys(process.getBuiltinModule(path) as object))})
        Object.defineProperty(exports, name, { get: () => process.getBuiltinModule("${path}")[name] });`,
    }));
  },
};
