import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { afterAll, expect, test } from "vitest";
import { openDatabase, openPrivately, write } from "../../daemon/store/database.js";
import { LedgerStore } from "../../daemon/store/ledger.js";
import { lockState } from "../../daemon/store/lock.js";
import { sqliteFault } from "../../daemon/store/sqlite-fault.js";
import { Outcome, RecordFilterSchema, RecordKind } from "../../proto/gen/troupe/v1/ledger_pb.js";
import { MAX_LIVE_SESSIONS } from "../../proto/limits.js";

const root = mkdtempSync(join(tmpdir(), "troupe-database-"));
afterAll(() => rmSync(root, { recursive: true }));
const folder = () => mkdtempSync(join(root, "s"));
const FIRST = "CREATE TABLE t (a); INSERT INTO t VALUES (1)";
const SECOND = "ALTER TABLE t ADD b DEFAULT 2";

test("each migration runs once, and one that fails leaves nothing of itself", () => {
  const state = folder();
  openDatabase(state, [FIRST]).close();
  expect(() => openDatabase(state, [FIRST, "INSERT INTO t VALUES (9); nonsense"])).toThrow(
    /cannot be opened/,
  );
  expect(openDatabase(state, [FIRST, SECOND]).prepare("SELECT * FROM t").all()).toEqual([{ a: 1, b: 2 }]);
});

test("a newer database is refused", () => {
  const state = folder();
  openDatabase(state, [FIRST, SECOND]).close();
  expect(() => openDatabase(state, [FIRST])).toThrow(/newer Troupe/);
});

test("a file that is no database is refused and left as it is", () => {
  const path = join(folder(), "troupe.db");
  writeFileSync(path, "x".repeat(5000));
  expect(() => openDatabase(join(path, ".."))).toThrow(/troupe.db cannot be opened.*move the file aside/);
  expect(readFileSync(path, "utf8")).toBe("x".repeat(5000));
});

test("the state folder has one holder at a time", () => {
  const state = folder();
  const unlock = lockState(state)!;
  expect(lockState(state)).toBeUndefined();
  unlock();
  expect(lockState(state)).toBeTypeOf("function");
});

test("a write that fails says why, and the next one is committed", () => {
  const state = folder();
  const [ours, theirs] = [openDatabase(state, [FIRST]), openDatabase(state, [FIRST])];
  const insert = (value: unknown) => write(ours, () => ours.prepare("INSERT INTO t VALUES (?)").run([value]));
  theirs.exec("BEGIN IMMEDIATE");
  expect(() => insert(7)).toThrow(/locked/);
  theirs.exec("ROLLBACK");
  ours.exec("PRAGMA max_page_count = 3");
  expect(() => insert("x".repeat(100_000))).toThrow(/full/);
  insert(8);
  expect(theirs.prepare("SELECT a FROM t WHERE a > 6").all()).toEqual([{ a: 8 }]);
});

test("a fault of the database is told from one of a statement", () => {
  const state = folder();
  const [ours, theirs] = [openDatabase(state, [FIRST]), openDatabase(state, [FIRST])];
  const faultOf = (sql: string, database = ours) => {
    try {
      database.exec(sql);
      return "none";
    } catch (error) {
      return sqliteFault(error);
    }
  };
  expect(faultOf("CREATE UNIQUE INDEX once ON t (a); INSERT INTO t VALUES (1)")).toBeUndefined();
  expect(faultOf("PRAGMA max_page_count = 3; INSERT INTO t VALUES (zeroblob(100000))")).toBe("unwritable");
  theirs.exec("BEGIN IMMEDIATE");
  expect(faultOf("BEGIN IMMEDIATE")).toBe("locked");
  writeFileSync(join(state, "other"), "x".repeat(5000));
  expect(faultOf("SELECT * FROM sqlite_master", openPrivately(join(state, "other")))).toBe("damaged");
  const others = [{ code: "SQLITE_IOERR_WRITE" }, { code: "ENOSPC" }, { code: 13 }, undefined];
  expect(others.map(sqliteFault)).toEqual(["unwritable", undefined, undefined, undefined]);
});

test("the ledger takes a record for each of the most sessions in one millisecond, in order", () => {
  const store = new LedgerStore(openDatabase(folder()));
  const fields = {
    ...{ author: "", client: "", reason: "", request_id: "", session_id: "", project_id: "" },
    ...{ directory: "", worktree: "", branch: "", head: "", start_offset: 0, end_offset: 0, exit_code: null },
    kind: RecordKind.STOP,
    outcome: Outcome.SUCCEEDED,
    started_at: Date.now(),
    ended_at: Date.now(),
  };
  const texts = Array.from({ length: MAX_LIVE_SESSIONS }, (_, index) => `session ${index}`);
  store.atomically(() => {
    for (const text of texts) store.add({ ...fields, text });
  });
  const rows = store.select(create(RecordFilterSchema), { limit: texts.length + 1 });
  expect(rows.map(({ text }) => text).reverse()).toEqual(texts);
});
