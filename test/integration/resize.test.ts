import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { SHELLS, startShell } from "../support/marked-shell.js";
import { readShown } from "../support/semantics-cases.js";
import { startTroupe, type Troupe } from "../support/troupe.js";
import { TestViewer } from "../support/viewer.js";

let t: Troupe;
beforeAll(async () => {
  t = await startTroupe();
});
afterAll(() => t.close());

const resize = (sessionId: string, cols: number) =>
  t.client.sessions.resizeSession({ sessionId, cols, rows: 40 });
const wrap = (line: string, cols: number) => line.match(new RegExp(`.{1,${cols}}`, "g")) ?? [];

/** Returns a check that the host, and a viewer that is attached from now on, have these lines. */
async function watch(sessionId: string) {
  const viewer = new TestViewer(t.client, { sessionId });
  onTestFinished(async () => void (await viewer.close()));
  await expect.poll(() => viewer.replica.whole).toBe(true);
  return async (lines: string[], cols: number) => {
    const rows = lines.flatMap((text) => wrap(text, cols));
    await expect.poll(() => t.screen(sessionId, { history: {} })).toEqual(rows);
    await expect.poll(() => viewer.lines()).toEqual(rows.map((row) => row.trimEnd()));
  };
}

test("the cursor's line is not cut", async () => {
  const id = await t.script("printf '%0100dEND' 0; read");
  await t.waitText(id, "END");
  const shows = await watch(id);
  for (const cols of [40, 120]) {
    await resize(id, cols);
    await shows([`${"0".repeat(100)}END`], cols);
  }
  expect(await readShown(t, id)).toMatchObject({ history: [], cursor: [0, 103] });
});

describe("a storm of resizes", () => {
  const widths = Array.from({ length: 300 }, (_, n) => 50 + (n % 40));
  async function start() {
    const id = await t.script("seq 9000; read; stty size; read");
    await t.waitText(id, "9000");
    return id;
  }

  test("from a viewer is thinned out, and ends at its last size", async () => {
    const sessionId = await start();
    const viewer = new TestViewer(t.client, { sessionId, paused: true });
    for (const cols of [...widths, 99]) {
      viewer.send({ case: "viewport", value: { size: { cols, rows: 40 }, visible: true, focus: true } });
    }
    await expect.poll(async () => (await t.session(sessionId)).cols).toBe(99);
    await t.send(sessionId, "\r");
    await t.waitText(sessionId, "^40 99$");
    expect((await t.events(sessionId)).filter(({ kind }) => kind.case === "resize").length).toBeLessThan(300);
    expect(await t.screen(sessionId, { history: {} })).toHaveLength(9002);
    await viewer.close();
  });

  test("by calls takes effect call by call", async () => {
    const id = await start();
    const wanted = widths.slice(0, 30);
    await Promise.all(wanted.map((cols) => resize(id, cols)));
    const applied = (await t.events(id)).flatMap(({ kind }) =>
      kind.case === "resize" ? kind.value.cols : [],
    );
    expect(applied.slice(1).sort()).toEqual(wanted);
  });
});

describe.each(SHELLS)("a long line at a prompt of %s", (name) => {
  // At 40 columns it ends with a row, and leaves the cursor on an empty one.
  const line = `echo ${"0".repeat(150)}END`;

  test.each([
    ["one line", []],
    ["two lines", [`top${"-".repeat(60)}`]],
  ])("of %s is not doubled, and hides nothing above it", async (_, header) => {
    const prompt = [...header, "$ "].join("\\n");
    const shell = await startShell(t, name, {
      ".bashrc": `PS1='${prompt}'\n`,
      ".zshrc": `PS1=$'${prompt}'\n`,
      ".config/fish/config.fish": `set fish_greeting; function fish_prompt; printf '${prompt}'; end\n`,
    });
    await shell.run("echo above");
    await t.send(shell.id, line);
    await t.waitText(shell.id, "END");
    const shows = await watch(shell.id);

    let lines: string[] = [];
    for (const cols of [40, 120, 200, 30, 120]) {
      const since = (await t.events(shell.id)).at(-1)!.nextOffset;
      await resize(shell.id, cols);
      await t.waitOutput(shell.id, "END", since);
      // fish shortens a line of its prompt that does not fit.
      const redrawn = header.map((text) =>
        name === "fish" && text.length > cols ? "…".padEnd(cols, "-") : text,
      );
      lines = [...header, "$ echo above", "above", ...redrawn, `$ ${line}`];
      await shows(lines, cols);
    }
    // The shell and the screen still agree on where the cursor is.
    await t.send(shell.id, "x");
    await shows(lines.with(-1, `$ ${line}x`), 120);
  });
});
