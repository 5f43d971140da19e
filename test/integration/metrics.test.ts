import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CHECKOUT } from "../support/examples.js";
import { isInstalled, program } from "../support/programs.js";
import { freePort, recipe, startServer } from "../support/servers.js";
import { startTroupe, type Troupe } from "../support/troupe.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

const get = (token?: string) =>
  fetch(`${t.origin}/metrics`, { headers: token ? { authorization: `Bearer ${token}` } : {} });
const scrape = async () => (await get(t.ready.token)).text();
const value = async (series: string) =>
  Number(
    (await scrape())
      .split("\n")
      .find((line) => line.startsWith(`${series} `))
      ?.slice(series.length),
  );
const createToken = async (...args: string[]) => (await t.cli(["token", "create", ...args])).stdout.trim();

test("they follow sessions, calls and streams, and name no session", async () => {
  const live = await t.script("cat");
  await t.waitExit(await t.script("echo done"));
  await expect(t.session("nothing")).rejects.toThrow();
  expect(await value('troupe_sessions{state="running"}')).toBe(1);
  expect(await value('troupe_sessions{state="exited"}')).toBe(1);
  expect(await value('troupe_sessions{state="lost"}')).toBe(0);
  expect(await value("troupe_host_up")).toBe(1);
  const count = "troupe_call_duration_seconds_count";
  expect(await value(`${count}{method="SessionService/CreateSession",code="ok"}`)).toBe(2);
  expect(await value(`${count}{method="SessionService/GetSession",code="not_found"}`)).toBe(1);

  const streams = () => value('troupe_open_streams{method="SessionService/StreamEvents"}');
  const cancel = new AbortController();
  const events = t.client.sessions.streamEvents({ sessionId: live }, { signal: cancel.signal });
  await events[Symbol.asyncIterator]().next();
  expect(await streams()).toBe(1);
  cancel.abort();
  await t.events(live);
  await expect(t.events("nothing")).rejects.toThrow();
  await expect.poll(streams).toBe(0);
  expect(await scrape()).not.toContain(live);
});

test("they need a token that sees everything", async () => {
  const { id, projectId } = await t.session(await t.script("cat"));
  expect((await get()).status).toBe(401);
  expect((await get("wrong")).status).toBe(401);
  expect((await get(await createToken("one", "--session", id))).status).toBe(403);
  expect((await get(await createToken("some", "--project", projectId))).status).toBe(403);
});

test("the manual lists exactly those that there are", async () => {
  const served = [...(await scrape()).matchAll(/^# TYPE (\w+)/gm)].map(([, name]) => name);
  const listed = readFileSync(join(CHECKOUT, "docs/access.md"), "utf8").match(/(?<=`)(troupe|process)_\w+/g)!;
  expect(served.sort()).toEqual([...listed].sort());
});

test.runIf(isInstalled("prometheus"))("Prometheus scrapes them with the manual's configuration", async () => {
  writeFileSync(join(t.root, "token"), `${await createToken("prometheus", "--read-only")}\n`);
  const jobs = recipe("scrape_configs", { "/etc/troupe": t.root, "127.0.0.1:7687": t.ready.address });
  writeFileSync(join(t.root, "prometheus.yml"), `global: { scrape_interval: 1s }\n${jobs}`);
  const port = await freePort();
  const flags = [
    "--config.file=prometheus.yml",
    "--storage.tsdb.path=tsdb",
    `--web.listen-address=127.0.0.1:${port}`,
  ];
  await startServer(port, [program("prometheus"), ...flags], { cwd: t.root, env: {} });
  const query = async () =>
    (await fetch(`http://127.0.0.1:${port}/api/v1/query?query=troupe_host_up`)).json();
  await expect.poll(query).toMatchObject({ data: { result: [{ value: [expect.any(Number), "1"] }] } });
});
