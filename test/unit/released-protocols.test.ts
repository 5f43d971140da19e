import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT } from "../support/examples.js";

// Users' programs, old hosts and stored checkpoints depend on these. The page's protocol comes with its daemon.
// After a release that adds to them:
//   npx buf build --exclude-source-info --exclude-path proto/troupe/page -o test/fixtures/released.binpb.gz
test("no released protocol or stored message has lost or changed anything", () => {
  const result = spawnSync(
    join(CHECKOUT, "node_modules/.bin/buf"),
    ["breaking", "--against", "test/fixtures/released.binpb.gz"],
    { cwd: CHECKOUT, encoding: "utf8" },
  );
  expect(result).toMatchObject({ status: 0, stdout: "" });
});
