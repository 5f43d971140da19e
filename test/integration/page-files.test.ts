import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CLI, startTroupe } from "../support/troupe.js";

test("each script and style sheet is sent compressed to whoever takes that, and plain to others", async () => {
  const t = await startTroupe();
  onTestFinished(() => t.close());
  const folder = join(dirname(CLI), "web");
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
    /\.(js|css)$/.test(name),
  );
  expect(names).toContain("inspector/layout-worker.js");
  for (const name of names) {
    for (const encoding of ["gzip", "identity"]) {
      const response = await fetch(`${t.origin}/${name}`, { headers: { "accept-encoding": encoding } });
      expect(response.headers.get("content-encoding") ?? "identity", name).toBe(encoding);
      expect(response.headers.get("vary")).toBe("Accept-Encoding");
      expect((await response.text()) === readFileSync(join(folder, name), "utf8"), name).toBe(true);
    }
  }
});
