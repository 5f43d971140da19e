// Builds dist/. Every script lies directly in it, so each finds the others beside itself.
import { cp, rm } from "node:fs/promises";
import { type BuildOptions, build } from "esbuild";

const node: BuildOptions = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  outdir: "dist",
  logLevel: "warning",
};

/** Lets bundled CommonJS packages load Node's own modules. */
const REQUIRE: string =
  'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);';

await rm("dist", { recursive: true, force: true });
await Promise.all([
  // The CLI holds its libraries, because loading them file by file would double its start-up time.
  build({
    ...node,
    entryPoints: { troupe: "clients/cli/main.ts" },
    banner: { js: REQUIRE },
    splitting: true,
    chunkNames: "troupe-[name]-[hash]",
    minify: true,
  }),
  build({
    ...node,
    entryPoints: {
      sdk: "clients/sdk/index.ts",
      daemon: "daemon/main.ts",
      host: "daemon/host/main.ts",
    },
    packages: "external",
  }),
  // So does the process that runs git, which starts whenever it is needed.
  build({
    ...node,
    entryPoints: { git: "daemon/projects/jobs/main.ts" },
    banner: { js: REQUIRE },
    external: ["libsql"],
  }),
  build({
    entryPoints: ["web/main.tsx", "web/index.html", "web/inspector/layout-worker.ts"],
    loader: { ".html": "copy", ".svg": "dataurl" },
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    // Minifying for ES2020 or lower breaks xterm.js's mode queries.
    target: "es2022",
    outdir: "dist/web",
    logLevel: "warning",
  }),
  cp("daemon/profiles/shell", "dist/shell", { recursive: true }),
]);
