// Builds dist/. Every script lies directly in it, so each finds the others beside itself.
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { type BuildOptions, build, type Metafile, type Plugin } from "esbuild";
import { deferredBuiltins } from "./build.builtins.js";
import { decodedDescriptors } from "./build.descriptors.js";
import { collectLicences } from "./build.licences.js";
import { sharedReact, withoutRadixDialog } from "./build.trim.js";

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

const browser: BuildOptions = {
  bundle: true,
  minify: true,
  format: "esm",
  // Minifying for ES2020 or lower breaks xterm.js's mode queries.
  target: "es2022",
  outdir: "dist/web",
  logLevel: "warning",
};

const bundles: Metafile[] = [];

async function bundle(options: BuildOptions): Promise<Metafile> {
  const { metafile } = await build({ ...options, metafile: true });
  bundles.push(metafile);
  return metafile;
}

/** Puts beside each output the copy that the daemon sends to browsers. */
async function compress({ outputs }: Metafile): Promise<void> {
  for (const path of Object.keys(outputs))
    await writeFile(`${path}.gz`, await promisify(gzip)(await readFile(path)));
}

/**
 * esbuild makes a chunk for each set of entries that share code, which would cut the first screen into
 * dozens of files. A part that loads later finds the page loaded, so here it imports all of it.
 */
const afterThePage: Plugin = {
  name: "after-the-page",
  setup(plugin): void {
    const page = resolve("web/page.tsx");
    const later = new Set<string>();
    const stem = (path: string): string => path.replace(/\.\w+$/, "");
    plugin.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
      if (kind === "dynamic-import") later.add(stem(resolve(resolveDir, path)));
      return undefined;
    });
    plugin.onLoad({ filter: /\.tsx?$/ }, async ({ path }) => {
      if (path === page || !later.has(stem(path))) return undefined;
      const contents = `${await readFile(path, "utf8")}\nimport ${JSON.stringify(page)};`;
      return { contents, loader: path.endsWith("x") ? "tsx" : "ts" };
    });
  },
};

const loaderApart: Plugin = {
  name: "loader-apart",
  setup: (plugin) =>
    plugin.onResolve({ filter: /^\.+\/load\.js$/ }, () => ({ path: "./load.cjs", external: true })),
};

/**
 * The page's files have hashes in their names, so browsers keep them, and index.html names all that
 * the first screen needs, so they are fetched at once.
 */
async function buildPage(): Promise<void> {
  const metafile = await bundle({
    ...browser,
    entryPoints: ["web/main.ts"],
    entryNames: "[name]-[hash]",
    splitting: true,
    plugins: [afterThePage, decodedDescriptors, sharedReact, withoutRadixDialog],
  });
  const outputs = Object.entries(metafile.outputs);
  const first = new Set(
    ["web/main.ts", "web/page.tsx"].map(
      (source) => outputs.find(([, { entryPoint }]) => entryPoint === source)?.[0] as string,
    ),
  );
  for (const path of first) {
    for (const { path: other, kind } of metafile.outputs[path]?.imports ?? []) {
      if (kind === "import-statement") first.add(other);
    }
  }
  const [main = "", ...preloaded] = first;
  // The first style sheet holds every part's rules, and nothing loads the others.
  const styles = metafile.outputs[main]?.cssBundle ?? "";
  for (const [path] of outputs.filter(([path]) => path.endsWith(".css") && path !== styles)) {
    delete metafile.outputs[path];
    await rm(path);
  }
  const tags = [
    `<link rel="stylesheet" href="/${basename(styles)}">`,
    `<script type="module" src="/${basename(main)}"></script>`,
    ...preloaded.map((path) => `<link rel="modulepreload" href="/${basename(path)}">`),
  ];
  const html = await readFile("web/index.html", "utf8");
  await writeFile("dist/web/index.html", html.replace("</head>", `${tags.join("")}</head>`));
  await compress(metafile);
}

/**
 * The CLI holds its libraries, because loading them file by file would double its start-up time. In one file
 * without chunks, a part that is imported dynamically is still evaluated only then.
 */
async function buildCli(): Promise<void> {
  const cli: BuildOptions = {
    ...node,
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    inject: ["clients/cli/own-url.ts"],
    define: { "import.meta": "importMeta" },
    minify: true,
    plugins: [decodedDescriptors, deferredBuiltins, loaderApart],
  };
  const { outputs } = await bundle({
    ...cli,
    entryPoints: ["clients/cli/main.ts"],
    entryNames: "cli-[hash]",
  });
  await bundle({
    ...cli,
    entryPoints: { troupe: "clients/cli/bin.ts", load: "clients/cli/load.ts" },
    define: { ...cli.define, COMMANDS_FILE: JSON.stringify(basename(Object.keys(outputs)[0] as string)) },
  });
  // The name by which services and the SDK start the daemon.
  await writeFile("dist/troupe.js", 'import "./troupe.cjs";\n');
}

await rm("dist", { recursive: true, force: true });
await Promise.all([
  buildCli(),
  // What few commands need, and all would have to read.
  bundle({
    ...node,
    entryPoints: {
      mcp: "clients/mcp/server.ts",
      http2: "clients/sdk/connect.ts",
      supervisors: "clients/cli/service/supervisors.ts",
    },
    splitting: true,
    chunkNames: "shared-[hash]",
    banner: { js: REQUIRE },
    minify: true,
    plugins: [decodedDescriptors],
  }),
  bundle({
    ...node,
    entryPoints: {
      sdk: "clients/sdk/index.ts",
      daemon: "daemon/main.ts",
      host: "daemon/host/main.ts",
      doctor: "daemon/doctor/main.ts",
    },
    packages: "external",
  }),
  // The process that runs git holds its libraries too, which starts whenever it is needed.
  bundle({
    ...node,
    entryPoints: { git: "daemon/projects/jobs/main.ts" },
    banner: { js: REQUIRE },
    external: ["libsql"],
  }),
  buildPage(),
  bundle({ ...browser, entryPoints: { "inspector/layout-worker": "web/inspector/layout-worker.ts" } }).then(
    compress,
  ),
  cp("daemon/profiles/shell", "dist/shell", { recursive: true }),
]);
await writeFile("dist/LICENSES.txt", await collectLicences(bundles));
