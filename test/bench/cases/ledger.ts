import assert from "node:assert/strict";
import { join } from "node:path";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import Sqlite from "libsql";
import { RecordKind } from "../../../clients/sdk/index.js";
import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { timeCli } from "../processes.js";
import { interleave, timed } from "../sampling.js";

/** A page of 100 records out of a million, by each kind of filter. */
export default async function* (bench: Bench) {
  const count = bench.pick(1_000_000, 50_000);
  const troupe = await bench.troupe();
  await troupe.kill("SIGTERM");
  const first = Date.now() - count * 1000;
  const database = new Sqlite(join(troupe.state, "troupe.db"));
  // One a second: 1,000 sessions of 20 projects, 7 authors, one in 50 failed, one in 5,000 a merge.
  database.exec(`
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})
    INSERT INTO records (id, revision, kind, author, client, reason, request_id, session_id, project_id, directory,
      worktree, branch, head, started_at, start_offset, outcome, ended_at, exit_code, end_offset, text)
    SELECT (${first} + n * 1000) * 1000, n, iif(n % 5000, 1, 8), 'tool' || (n % 7), 'sdk', '', '',
      printf('%020x', n * 1000 / ${count}), printf('%020x', n * 1000 / ${count} % 20), '/srv/app', '/srv/app', 'main',
      printf('%040x', n), ${first} + n * 1000, n, iif(n % 50, 2, 3), ${first} + n * 1000, n % 50 = 0, n,
      CASE n % 3 WHEN 0 THEN 'npm test -- part' WHEN 1 THEN 'git show v' ELSE 'make target' END || n
    FROM numbers`);
  database.close();
  await troupe.start();

  const id = (number: number) => number.toString(16).padStart(20, "0");
  const filters = {
    none: {},
    session: { sessionId: id(3) },
    project: { projectId: id(3) },
    author: { author: "tool3" },
    time: { until: timestampFromMs(first + count * 100) },
    failure: { failed: true },
    kind: { kind: RecordKind.MERGE },
    "common text": { text: "npm test" },
    "rare text": { text: "target4997" },
    "text and session": { text: "git show", sessionId: id(3) },
    "text, author and failure": { text: "git show", author: "tool3", failed: true },
    "session and failure": { sessionId: id(3), failed: true },
  };
  const trials = Object.entries(filters).map(([name, filter]) => [
    `troupe ${name}`,
    async () => {
      const { ms, result } = await timed(() => troupe.client.ledger.listRecords({ filter }));
      assert(result.records.length > 0, `nothing was found by ${name}`);
      return ms;
    },
  ]);
  const samples = await interleave(
    { ...Object.fromEntries(trials), "troupe cli": async () => (await timeCli(troupe, "troupe log")).ms },
    { warmUp: 2, rounds: bench.pick(15, 3) },
  );
  const work = `A page of ${count.toLocaleString("en")} ledger records`;
  const rows = Object.keys(filters).map((name) =>
    figure(`${work}, SDK, by ${name}`, samples, { of: `troupe ${name}`, target: { under: 20 } }),
  );
  yield { ...rows[0]!, work: `${work}, SDK` };
  const slowest = rows.toSorted((a, b) => b.troupe - a.troupe)[0]!;
  yield { ...slowest, work: `${slowest.work} (the slowest of ${rows.length} filters)` };
  yield figure(`${work}, CLI`, samples, { of: "troupe cli" });
}
