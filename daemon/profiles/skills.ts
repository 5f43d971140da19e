// Finds skills where their provider would. Their files are only read, never run.
import { existsSync } from "node:fs";
import { open, readdir, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { create } from "@bufbuild/protobuf";
import { type Skill, SkillSchema } from "../../proto/gen/troupe/v1/agent_service_pb.js";
import { KIB } from "../../proto/limits.js";
import type { Provider } from "./providers.js";

/** Where to look. */
export interface SkillPlace {
  readonly cwd: string;
  readonly home: string | undefined;
}

/** Front matter is a few lines. */
const HEAD_BYTES: number = 16 * KIB;
const MAX_SKILLS_IN_FOLDER: number = 1000;
const MAX_DESCRIPTION_CHARS: number = 1024;
/** A name that is one word of a prompt. */
const NAME: RegExp = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:-]*$/u;

/** By name. Of two with one name, the one nearer to the working directory is listed. */
export async function findSkills(provider: Provider, { cwd, home }: SkillPlace): Promise<Skill[]> {
  const skills = new Map<string, Skill>();
  for (const root of new Set([...upToRepository(cwd), ...(home ? [home] : [])])) {
    for (const folder of (provider.skillFolders ?? []).map((each) => resolve(root, each))) {
      const entries = await readdir(folder).catch((): string[] => []);
      for (const entry of entries.sort().slice(0, MAX_SKILLS_IN_FOLDER)) {
        const path = join(folder, entry, "SKILL.md");
        const head = await readHead(path);
        if (head === undefined) continue;
        const { name: given, description } = await frontMatter(head);
        const name = typeof given === "string" && NAME.test(given) ? given : entry;
        if (!NAME.test(name) || skills.has(name)) continue;
        const words = typeof description === "string" ? [...description.replace(/\s+/g, " ").trim()] : [];
        const found = { name, path, provider: provider.name, inProject: root !== home };
        skills.set(
          name,
          create(SkillSchema, { ...found, description: words.slice(0, MAX_DESCRIPTION_CHARS).join("") }),
        );
      }
    }
  }
  return [...skills.values()].sort((a, b) => a.name.localeCompare(b.name));
}

/** The directory and its parents up to the root of its worktree; outside a repository, itself alone. */
function upToRepository(cwd: string): string[] {
  const chain = [cwd];
  for (let at = cwd; !existsSync(join(at, ".git")); chain.push(at)) {
    if (at === dirname(at)) return [cwd];
    at = dirname(at);
  }
  return chain;
}

async function readHead(path: string): Promise<string | undefined> {
  try {
    // Opening a pipe would wait for ever.
    if (!(await stat(path)).isFile()) return undefined;
    const file = await open(path);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES)).finally(() => file.close());
    return new TextDecoder().decode(buffer.subarray(0, bytesRead));
  } catch {
    return undefined;
  }
}

/** Agents take front matter that is not quite YAML, so whatever of it parses is used. */
async function frontMatter(head: string): Promise<{ name?: unknown; description?: unknown }> {
  const source = /^---[ \t]*\r?\n(.*?\n)---/s.exec(head)?.[1] ?? "";
  const document = (await import("yaml")).parseDocument(source, { schema: "failsafe" });
  return { name: document.get("name"), description: document.get("description") };
}
