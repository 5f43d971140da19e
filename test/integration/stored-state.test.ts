// Each released format has a state folder here, which every later version must open whole. Never rewrite one.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createConnectClient, Outcome, RecordKind, SessionState } from "../../clients/sdk/index.js";
import { CHECKOUT } from "../support/examples.js";
import { Troupe } from "../support/troupe.js";

describe("a state folder of version 1", () => {
  const [SHELL, AGENT, TRIMMED, LOST] = ["4b9313d2", "b740373c", "42a4b217", "629b8e3f"];
  const FIRST_LINE = String.raw`printf '\e]0;A title\a\e[1;31mred\e[m 漢🌵\n'; seq 8`;
  let t: Troupe;
  beforeAll(async () => {
    t = new Troupe();
    execFileSync("tar", ["-xzf", join(CHECKOUT, "test/fixtures/state-1.tar.gz"), "-C", t.state]);
    await t.start();
  });
  afterAll(() => t.close());

  test("has its project, configuration and sessions", async () => {
    expect((await t.client.projects.listProjects({})).projects.map(({ root }) => root)).toContain(
      "/srv/shop",
    );
    expect((await t.client.agents.listProviders({})).providers.map(({ name }) => name)).toContain("helper");
    expect((await t.client.sessions.listSessions({})).sessions).toMatchObject([
      { name: "shell", cols: 50, title: "A title", lastCommand: "exit 3", exit: { status: { value: 3 } } },
      { name: "agent", provider: "helper", exit: { status: { value: "SIGTERM" }, stopped: true } },
      { name: "trimmed", state: SessionState.EXITED },
      { name: "lost", state: SessionState.LOST, lastCommand: "echo un''finished; read" },
    ]);
  });

  test("has its screens, from a checkpoint or from the journal alone", async () => {
    expect(await t.screen(SHELL, { history: {}, styled: true, joinWrapped: true })).toEqual([
      `$ ${FIRST_LINE}`,
      "\x1b[0;1;31mred\x1b[0m 漢🌵",
      ..."12345678",
      "$ exit 3",
      "exit",
    ]);
    expect(await t.screen(AGENT)).toEqual(["> Say ok", "ok"]);
    expect(await t.screen(TRIMMED, { history: {} })).toEqual([
      ...Array(10_004).fill("a line that repeats"),
      "end",
    ]);
    expect(await t.screen(LOST)).toEqual(["$ echo un''finished; read", "unfinished"]);
  });

  test("has its journals, with a gap where one was trimmed", async () => {
    const kinds = async (id: string) => [...new Set((await t.events(id)).map(({ kind }) => kind.case))];
    expect(await kinds(SHELL)).toEqual(["resize", "state", "output", "mark", "exit"]);
    expect(await kinds(AGENT)).toEqual(["resize", "state", "agent", "output", "exit"]);
    expect(await kinds(TRIMMED)).toEqual(["gap", "output", "state", "exit"]);
    expect((await t.output(TRIMMED)).toString()).toBe(
      `${"a line that repeats\r\n".repeat(120_000)}end\r\n`.slice(-894_962),
    );
  });

  test("has its ledger, and its token with its limits", async () => {
    const token = "c593c55dacceb0ab4a84a7f4f57866966cf9f85358af9957";
    const reviewer = createConnectClient({ url: t.origin, token });
    expect((await reviewer.ledger.listRecords({ filter: { text: "FIRST LOOK" } })).records).toMatchObject([
      { text: FIRST_LINE, branch: "main", exitCode: 0, outputExpired: false, cause: { author: "owner" } },
    ]);
    expect((await reviewer.daemon.getDaemon({})).grant).toMatchObject({
      readOnly: true,
      sessionId: expect.stringMatching(SHELL),
    });
    reviewer.close();
    const { records } = await t.client.ledger.listRecords({});
    expect(records.reverse().map(({ kind, outcome }) => `${RecordKind[kind]} ${Outcome[outcome]}`)).toEqual([
      ...["CREATE SUCCEEDED", "COMMAND SUCCEEDED", "COMMAND FAILED"],
      ...["CREATE SUCCEEDED", "TURN SUCCEEDED", "STOP SUCCEEDED"],
      ...["CREATE SUCCEEDED", "CREATE SUCCEEDED", "COMMAND CUT_SHORT"],
    ]);
  });
});
