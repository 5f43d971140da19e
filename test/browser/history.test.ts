import { describe, expect, test } from "vitest";
import { violationsIn } from "../support/accessibility.js";
import { openLink, type TroupeWindow } from "../support/browser.js";
import { useDesk, useStage } from "../support/desk.js";
import { makeHome } from "../support/marked-shell.js";
import { program } from "../support/programs.js";

const stage = useStage();
const run = (sessionId: string, command: string, reason = "") =>
  stage.troupe.client.commands.runCommand({ sessionId, command, reason });

/** Each mark in view, as the text of the row that it is drawn beside, and its result and author. */
const marks = (window: TroupeWindow) =>
  window.terminal((terminal) => {
    const screen = terminal.element.querySelector(".xterm-screen").getBoundingClientRect();
    const buffer = terminal.buffer.active;
    return [...document.querySelectorAll(".mark .dot")].map((dot) => {
      const { top, height } = dot.getBoundingClientRect();
      const row = Math.floor(((top + height / 2 - screen.top) / screen.height) * terminal.rows);
      const facts = dot.getAttribute("title")!.replace(/ · [\d.:]+( m?s)?(\n.*)?$/, "");
      return `${buffer
        .getLine(buffer.viewportY + row)
        .translateToString()
        .trimEnd()} | ${facts}`;
    });
  });

describe("in a shell", () => {
  const desk = useDesk(stage);
  const shell = async (...commands: string[]) => {
    const id = await stage.troupe.shell();
    await desk.show(id);
    for (const command of commands) await run(id, command);
    return id;
  };
  const expectMarks = (...expected: unknown[]) => expect.poll(() => marks(desk.window)).toEqual(expected);
  const picked = () => desk.page.locator(".marks [aria-live]").textContent();
  const panel = () => desk.page.getByRole("region", { name: "History" });
  const entries = () => panel().locator(".entry-head code").allTextContents();
  const toast = () => desk.page.locator(".toasts").innerText();

  test("marks stay beside their commands through a reload, a resize, a flood and a clear", async () => {
    const id = await shell("printf '%0300d\\n' 0", "(exit 2)");
    await desk.window.type("read\n");
    const earlier = ["$ printf '%0300d\\n' 0 | succeeded · owner (sdk)", "$ (exit 2) | exit 2 · owner (sdk)"];
    await expectMarks(...earlier, expect.stringMatching(/^\$ read \| running · \S/));
    await desk.window.type("\n");
    const all = [...earlier, expect.stringMatching(/^\$ read \| succeeded · \S/)];
    await expectMarks(...all);
    await desk.window.reload();
    await expectMarks(...all);
    await desk.page.setViewportSize({ width: 700, height: 720 });
    await expect.poll(async () => (await desk.window.size()).cols).toBeLessThan(75);
    await expectMarks(...all);
    await desk.page.setViewportSize({ width: 1280, height: 720 });

    await run(id, "seq 400000");
    for (const command of ["seq 200", "false"]) await run(id, command);
    await expectMarks("$ false | exit 1 · owner (sdk)");
    await desk.window.reload();
    await expect.poll(() => desk.window.terminal((terminal) => terminal.buffer.active.baseY)).toBe(10_000);
    await desk.window.press("Control+Shift+Comma");
    await desk.window.press("Control+Shift+Comma");
    await expectMarks("$ seq 200 | succeeded · owner (sdk)");

    await desk.window.type("clear\n");
    await expect.poll(() => desk.window.screen()).toEqual(["$"]);
    await expectMarks();
  });

  test.each(["zsh", "fish"])("marks are beside their commands in %s too", async (name) => {
    const id = await stage.troupe.shell({ command: [program(name)], env: { HOME: makeHome(stage.troupe) } });
    await desk.show(id);
    await run(id, "seq 3");
    await desk.window.waitText(/^3\n\$$/);
    await desk.window.type("false\n");
    const expected = ["$ seq 3 | succeeded · owner (sdk)", "$ false | exit 1 · browser"];
    await expectMarks(...expected);
    await desk.window.reload();
    await expectMarks(...expected);
  });

  test("jumping goes from command to command and back to the prompt, and types nothing", async () => {
    const id = await shell("seq 100", "seq 101", "seq 102");
    await expect.poll(() => desk.window.screen()).toContain("102");
    const top = () =>
      desk.window.terminal(({ buffer: { active } }) =>
        active.getLine(active.viewportY).translateToString(true),
      );
    for (const [key, count] of [
      ["Comma", 102],
      ["Comma", 101],
      ["Comma", 100],
      ["Comma", 100],
      ["Period", 101],
    ]) {
      await desk.window.press(`Control+Shift+${key}`);
      await expect.poll(picked).toMatch(`seq ${count}: succeeded`);
      expect(await top()).toBe(`$ seq ${count}`);
    }
    await desk.window.press("Control+Shift+Period");
    await desk.window.press("Control+Shift+Period");
    await desk.window.waitState({ scroll: "atBottom" });
    expect((await stage.troupe.screen(id)).at(-1)).toBe("$");
  });

  test("copying gives one command's output, or says that it did not", async () => {
    await shell("printf '\\e[31m%0200d\\n1%%\\r100%%\\ta\\n' 0", "true");
    await expectMarks(expect.stringContaining("succeeded"), expect.stringContaining("succeeded"));
    await desk.window.command("Copy the command's output");
    await expect.poll(toast).toMatch("Nothing was copied: that command printed nothing.");
    await desk.page.locator(".mark .dot").first().click();
    const output = `${"0".repeat(200)}\n100%\ta\n`;
    await desk.expectCopy(() => desk.window.button("Copy output").click(), output);
    await desk.page.getByText("Copied", { exact: true }).waitFor();

    await desk.blockCopying();
    await desk.window.button("Copy output").click();
    await expect.poll(() => desk.page.locator(".recovery textarea").inputValue()).toBe(output);
    expect((await desk.window.tab())!.context.notice).toBe(null);
  });

  test("running again is refused over a half-written line", async () => {
    const id = await shell("echo $((++n))");
    await desk.page.locator(".mark .dot").click();
    await desk.window.button("Run again").click();
    await desk.window.waitText(/^2\n\$$/);
    await desk.window.type("draft");
    await desk.window.waitText("$ draft");
    await desk.window.command("Run the command again");
    await expect.poll(toast).toMatch("It was not run:");
    expect((await stage.troupe.screen(id)).slice(-2)).toEqual(["2", "$ draft"]);
  });

  test("the panel opens an output after a clear, as text, by keyboard", async () => {
    const id = await shell("true");
    await run(id, "echo '<img src=x onerror=alert(1)>'; false", "<b>why</b>");
    await desk.window.type("clear\n");
    await expect.poll(() => desk.window.screen()).toEqual(["$"]);
    await desk.window.press("Control+Shift+H");
    await expect.poll(entries).toEqual(["clear", "echo '<img src=x onerror=alert(1)>'; false", "true"]);
    await desk.window.type("ONERROR");
    await expect.poll(entries).toHaveLength(1);
    await desk.window.press("ArrowDown");
    await desk.window.press("Enter");
    expect(await panel().getByRole("region", { name: "Output" }).textContent()).toBe(
      "<img src=x onerror=alert(1)>\n",
    );
    expect(await panel().innerText()).toContain("<b>why</b>");
    expect(await panel().locator("img, b").count()).toBe(0);
    await desk.window.press("Escape");
    await desk.window.type("back");
    await desk.window.waitText("$ back");
  });

  test("older records are read when their rows or entries are asked for", async () => {
    await shell(...Array.from({ length: 120 }, (_, index) => `: ${index}`));
    await desk.window.waitText("$ : 119");
    await desk.window.reload();
    await expect.poll(() => desk.window.screen({ history: true })).toContain("$ : 0");
    await desk.window.terminal((terminal) => terminal.scrollToTop());
    await expect.poll(async () => (await marks(desk.window))[0]).toBe("$ : 0 | succeeded · owner (sdk)");
    await desk.window.button("History").click();
    await expect.poll(entries).toHaveLength(100);
    await desk.window.button("Older").click();
    await expect.poll(entries).toHaveLength(120);
  });

  test("a watcher sees marks, and cannot run a command again", async () => {
    const sessionId = await shell("echo one");
    const { stdout } = await stage.troupe.cli(["url", sessionId, "--read-only"]);
    const watcher = await openLink(stage.browser, stdout.trim());
    await watcher.page.locator(".mark .dot").click();
    await watcher.button("Show in history").click();
    expect(await watcher.page.getByRole("region", { name: "Output" }).textContent()).toBe("one\n");
    expect(await watcher.button("Run again").count()).toBe(0);
    await watcher.button("Replay session").click();
    await expect.poll(() => watcher.page.locator(".replay .xterm-rows").innerText()).toMatch(/^one/m);
    await watcher.close();
  });

  describe("the replay", () => {
    const rows = async () =>
      (await desk.page.locator(".replay .xterm-rows > div").allTextContents())
        .map((row) => row.replaceAll("\u00a0", " ").trimEnd())
        .filter(Boolean);
    const slider = () => desk.page.getByRole("slider", { name: "Position" });
    const playThrough = async () => {
      await desk.window.command("Replay this session");
      await desk.page.getByRole("combobox", { name: "Speed" }).selectOption("16");
      await desk.window.button("Play").waitFor();
      await slider().focus();
    };

    test("plays, jumps and seeks, and neither types nor copies", async () => {
      // The answer to a query shows that the host has timed all output before the pause.
      const quiet = String.raw`read -rsd c -p $'\e]52;c;aGk=\a\e[c'; sleep 2.5; echo woke`;
      const id = await shell("echo one", "seq 300000", "clear", quiet);
      await desk.window.waitText("woke\n$");
      await desk.setClipboard("untouched");
      const end = (await stage.troupe.events(id)).at(-1)!.nextOffset;
      await playThrough();
      const last = [`$ ${quiet}`, "woke", "$"];
      await expect.poll(rows).toEqual(last);

      await desk.window.press("ArrowUp");
      await expect.poll(rows).toEqual([`$ ${quiet}`]);
      await desk.window.press("Home");
      await expect.poll(rows).toEqual([]);
      await desk.window.press("ArrowDown");
      await desk.window.press("ArrowDown");
      await expect.poll(rows).toEqual(["$ echo one", "one", "$ seq 300000"]);
      await desk.window.press("ArrowDown");
      await expect.poll(rows).toContain("300000");

      const skipping = Number(await slider().getAttribute("max"));
      await desk.page.getByRole("checkbox", { name: "Skip idle time" }).uncheck();
      const whole = Number(await slider().getAttribute("max"));
      expect(whole - skipping).toBeGreaterThan(1400);
      await slider().fill(`${whole}`);
      await expect.poll(rows).toEqual(last);
      await slider().fill(`${whole - 2000}`);
      await expect.poll(rows).toEqual([`$ ${quiet}`]);

      await desk.page.locator(".replay .xterm-screen").click({ position: { x: 5, y: 5 } });
      await desk.window.type("x\n");
      await desk.window.press("Escape");
      expect(await desk.clipboard()).toBe("untouched");
      expect(await stage.troupe.events(id, end)).toEqual([]);
    });

    test("says when the link breaks, and goes on once it is back", async () => {
      await shell("echo one");
      await playThrough();
      stage.relay.cut();
      await desk.window.waitState({ link: "reconnecting" });
      await desk.window.press("Home");
      await desk.page.getByText("The replay stopped:").waitFor();
      stage.relay.mend();
      await desk.window.attached();
      await desk.window.press("End");
      await expect.poll(rows).toEqual(["$ echo one", "one", "$"]);
      await desk.window.press("Escape");
    });
  });

  test.each(["dark", "light"] as const)("axe-core finds nothing in the %s theme", async (colorScheme) => {
    await desk.page.emulateMedia({ colorScheme });
    await shell("false", "seq 100 | tail -n 3", "true");
    const audit = async (part: string) => expect(await violationsIn(desk.page, part, true)).toEqual([]);
    await desk.page.locator(".mark .dot").nth(1).click();
    await audit(".marks");
    await desk.window.button("Show in history").click();
    await desk.page.getByRole("region", { name: "Output" }).waitFor();
    await audit(".history-panel");
    await desk.window.button("Replay from here").last().click();
    await desk.page.getByRole("slider").waitFor();
    await audit(".replay");
    await desk.window.press("Escape");
  });
});
