import type { Plugin } from "esbuild";

/** Leaves out cmdk's own dialog, which the palette does not use and which is four times the rest of it. */
export const withoutRadixDialog: Plugin = {
  name: "without-radix-dialog",
  setup(build): void {
    const namespace = "absent";
    build.onResolve({ filter: /^@radix-ui\/react-dialog$/ }, ({ path }) => ({ path, namespace }));
    build.onLoad({ filter: /./, namespace }, () => ({
      contents: "export let Root, Portal, Overlay, Content;",
    }));
  },
};

/** React is CommonJS, so each module that imports it would copy all its exports at start. Here one does. */
export const sharedReact: Plugin = {
  name: "shared-react",
  setup(build): void {
    const namespace = "shared";
    build.onResolve({ filter: /^react(\/jsx-runtime)?$/ }, ({ path, kind }) =>
      kind === "import-statement" ? { path, namespace } : undefined,
    );
    build.onLoad({ filter: /./, namespace }, async ({ path }) => ({
      contents: `export const { ${Object.keys((await import(path)).default)} } = require("${path}");`,
      resolveDir: ".",
    }));
  },
};
