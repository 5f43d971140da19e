import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Metafile } from "esbuild";

const PACKAGE_FOLDER: RegExp = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const NOTICE_FILE: RegExp = /^(licen[cs]e|copying|notice)/i;
const COPYRIGHT_COMMENT: RegExp = /^\/\/ Copyright.*\n(\/\/.*\n)*/;
/** That licence must be handed on whole, and some packages under it only name it. */
const APACHE_TEXT: string = "node_modules/@grpc/grpc-js/LICENSE";
const INTRODUCTION: string =
  "Troupe's build holds code of these packages. The source of each is in the npm registry, under its name and version.";

/** The licences of the packages of which some code is in these bundles. */
export async function collectLicences(bundles: readonly Metafile[]): Promise<string> {
  const packages = new Map<string, string[]>();
  for (const { inputs } of bundles.flatMap(({ outputs }) => Object.values(outputs))) {
    for (const [path, { bytesInOutput }] of Object.entries(inputs)) {
      const folder = PACKAGE_FOLDER.exec(path)?.[0];
      if (folder && bytesInOutput > 0) packages.set(folder, [...(packages.get(folder) ?? []), path]);
    }
  }
  const notices = await Promise.all([...packages].map(([folder, sources]) => noticeOf(folder, sources)));
  const parts = [INTRODUCTION, ...new Set(notices.sort()), await read(APACHE_TEXT)];
  return parts.join(`\n\n${"=".repeat(80)}\n`);
}

/** A package's licence files, or if it has none, the copyright comments of its bundled sources. */
async function noticeOf(folder: string, sources: readonly string[]): Promise<string> {
  const { name, version, license } = JSON.parse(await read(join(folder, "package.json")));
  const files = (await readdir(folder)).filter((file) => NOTICE_FILE.test(file));
  if (!license && files.length === 0) throw new Error(`${name} is bundled, but states no licence`);
  const texts = await Promise.all(
    files.length > 0
      ? files.map((file) => read(join(folder, file)))
      : sources.map(async (source) => COPYRIGHT_COMMENT.exec(await read(source))?.[0] ?? ""),
  );
  return `${name} ${version}: ${license ?? "as follows"}\n\n${[...new Set(texts)].sort().join("\n").trim()}`;
}

function read(path: string): Promise<string> {
  return readFile(path, "utf8");
}
