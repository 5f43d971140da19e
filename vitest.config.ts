import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Generous, so that only a hang runs into them: no test measures speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
    // Each file runs a daemon, a host and often Chromium, which want two cores between them.
    maxWorkers: "50%",
  },
});
