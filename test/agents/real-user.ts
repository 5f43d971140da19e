// A user who has the three real agents, each pointed at the mock model with a made-up key.
import { mkdirSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { Troupe } from "../support/troupe.js";

export const PROVIDERS = ["claude", "codex", "gemini"] as const;
const KEY = "made-up-key-for-the-mock-model";

/** `installed` is the scratch folder. The project is trusted by all three unless `trusted` is false. */
export function realUser(installed: string, modelUrl: string, trusted = true) {
  if (Object.keys(networkInterfaces()).join() !== "lo") {
    throw new Error("The real agents run only where loopback is the only network. Use: npm run test:agents");
  }
  const modules = join(installed, "node_modules");
  const commands = {
    // The package's own link to this is made by an install script, and those are not run.
    claude: join(modules, `@anthropic-ai/claude-code-linux-${process.arch}/claude`),
    codex: join(modules, ".bin/codex"),
    gemini: join(modules, ".bin/gemini"),
  };
  const args = {
    claude: ["--permission-mode", "manual"],
    codex: ["-a", "on-request"],
    gemini: [],
  };
  const t = new Troupe({
    config: PROVIDERS.map(
      (name) =>
        `[providers.${name}]\ncommand = ${JSON.stringify(commands[name])}\nargs = ${JSON.stringify(args[name])}\n`,
    ).join(""),
    env: {
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
      MOCK_KEY: KEY,
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_API_KEY: KEY,
      GEMINI_MODEL: "gemini-2.5-flash",
    },
  });
  const folders = trusted ? [t.project, t.root] : [];
  const skill =
    "---\nname: greet\ndescription: Greets someone by name\n---\nThe greeting skill's own words.\n";
  const files = {
    ".bash_profile": `PATH=${t.env.PATH}\n`,
    ".claude.json": JSON.stringify({
      hasCompletedOnboarding: true,
      theme: "dark",
      customApiKeyResponses: { approved: [KEY.slice(-20)] },
      projects: Object.fromEntries(folders.map((folder) => [folder, { hasTrustDialogAccepted: true }])),
    }),
    ".claude/skills/greet/SKILL.md": skill,
    ".agents/skills/greet/SKILL.md": skill,
    ".codex/config.toml": [
      'model = "mock"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false',
      "[analytics]\nenabled = false",
      `[model_providers.mock]\nname = "mock"\nbase_url = "${modelUrl}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"`,
      ...folders.map((folder) => `[projects."${folder}"]\ntrust_level = "trusted"`),
    ].join("\n"),
    ".gemini/settings.json": JSON.stringify({
      security: { auth: { selectedType: "gemini-api-key" } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
    }),
    ".gemini/trustedFolders.json": JSON.stringify(
      Object.fromEntries(folders.map((folder) => [folder, "TRUST_FOLDER"])),
    ),
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(t.home, name)), { recursive: true });
    writeFileSync(join(t.home, name), text);
  }
  return t.start();
}
