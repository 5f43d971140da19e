import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import { violationsIn } from "../support/accessibility.js";
import { CAPTURE_MOUSE, USUAL, useDesk, useStage } from "../support/desk.js";

const stage = useStage();
const osc52 = (text: string) => `\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`;

describe("at desktop width", () => {
  const desk = useDesk(stage);
  const tabs = () => desk.page.getByRole("tab");
  const sidebar = () => desk.page.getByRole("navigation");
  const status = () => desk.page.locator(".pane.active .status").innerText();
  const option = (name: string) => desk.window.terminal((terminal, key) => terminal.options[key], name);
  const named = async (name: string) => {
    const id = await stage.troupe.create({ command: ["cat"], name });
    await desk.show(id);
    return id;
  };

  test("a session that a tool starts appears in the sidebar, and closing its tab does not stop it", async () => {
    const id = await stage.troupe.script("echo from a tool; exec cat", { name: "tooled" });
    await sidebar().getByText("tooled").click();
    await desk.window.waitText("from a tool");
    await tabs().getByTitle("Close tab (its session keeps running)").click();
    await desk.page.getByText("“tooled” is still running").waitFor();
    expect([await tabs().count(), (await stage.troupe.session(id)).state]).toEqual([0, SessionState.RUNNING]);

    await desk.window.button("End it").click();
    await desk.window.button("Delete tooled and its output").click();
    await desk.window.button("Delete for good").click();
    await expect.poll(async () => (await stage.troupe.client.sessions.listSessions({})).sessions).toEqual([]);
  });

  test("tabs are renamed, reordered and split, and come back so after a reload", async () => {
    const [one, , three] = [await named("one"), await named("two"), await named("three")];
    await tabs().nth(1).dblclick();
    await desk.window.type("second\n");
    await tabs().nth(2).dragTo(tabs().nth(0));
    await expect.poll(() => tabs().allInnerTexts()).toEqual(["three", "one", "second"]);
    await tabs().nth(1).click();
    await desk.window.button("Split").click();
    await desk.window.reload();
    await expect.poll(() => tabs().allInnerTexts()).toEqual(["three", "one", "second"]);

    await desk.window.type("right");
    await desk.page.locator(".xterm").first().click();
    await desk.window.type("left");
    await expect
      .poll(() => Promise.all([three, one].map((id) => stage.troupe.screen(id))))
      .toEqual([["left"], ["right"]]);
    const widths = await Promise.all([three, one].map(async (id) => (await stage.troupe.session(id)).cols));
    expect(Math.max(...widths)).toBeLessThan(70);
  });

  test("the page is usable by keyboard alone", async () => {
    await named("one");
    await desk.window.press("Control+Shift+Backquote");
    await desk.window.waitText("$");
    await desk.window.press("Control+Shift+M");
    const role = () => desk.page.evaluate("document.activeElement.role");
    await expect.poll(() => desk.window.press("Shift+Tab").then(role)).toBe("tab");
    for (const key of ["ArrowLeft", "Shift+ArrowRight", "F2"]) await desk.window.press(key);
    await desk.window.type("moved\ntyped");
    await desk.window.waitText("typed");
    await expect.poll(() => tabs().allInnerTexts()).toEqual(["bash", "moved"]);

    await desk.window.press("Control+Shift+K");
    await desk.window.type("stop session\n");
    await expect.poll(status).toMatch(/^Stopped/);
    await desk.window.press("Control+Shift+Slash");
    await desk.page.getByRole("dialog").getByText("Move focus out of the terminal").waitFor();
    await desk.window.press("Escape");
    expect(await desk.page.evaluate("document.activeElement === troupe.terminal.textarea")).toBe(true);
  });

  test("no shortcut takes a key that a program could get", async () => {
    const puppet = await desk.puppet();
    const letters = [..."abcdefghijklmnopqrstuwxyz"];
    for (const letter of letters) await desk.window.press(`Control+${letter}`);
    for (const key of [
      "Alt+b",
      "Alt+1",
      "Control+Shift+_",
      "Control+Shift+@",
      "Control+]",
      "Control+\\",
      "Shift+Tab",
      "F2",
    ]) {
      await desk.window.press(key);
    }
    const controls = String.fromCharCode(...letters.map((letter) => letter.charCodeAt(0) - 96));
    await puppet.expectInput(`${controls}\x1bb\x1b1\x1f\x00\x1d\x1c\x1b[Z\x1bOQ`);
  });

  test("ended, failed, removed, disconnected and lost each look different, and say what to do", async () => {
    const { troupe } = stage;
    const look = async (label: RegExp, advice: string) => {
      await expect.poll(status).toMatch(label);
      await desk.page.locator(".pane-footer").getByText(advice).waitFor();
      return desk.page.locator(".status").evaluate((element) => getComputedStyle(element).color);
    };
    await desk.show(await troupe.script("true"));
    const ended = await look(/^Exited with code 0/, "Restart runs it again");
    await troupe.client.sessions.removeSession({ sessionId: await desk.window.sessionId() });
    await desk.show(await troupe.script("kill -9 $$"));
    const failed = await look(/^Killed by SIGKILL/, "Restart runs it again");
    await troupe.client.sessions.removeSession({ sessionId: await named("doomed"), force: true });
    await look(/^Removed/, "You can close its tab");
    await named("orphan");
    await desk.disconnect();
    const disconnected = await look(/^Disconnected/, "Sessions keep running");
    await desk.reconnect();
    process.kill((await troupe.client.daemon.getDaemon({})).hostPid, "SIGKILL");
    const lost = await look(/^Lost/, "Its end was not seen");
    expect(new Set([ended, failed, disconnected, lost]).size).toBe(4);
    await desk.window.button("Restart").click();
    await expect.poll(status).toBe("Connected");
  });

  test.runIf(process.platform === "linux")(
    "a session whose output is not being recorded says so",
    async () => {
      const id = await named("unrecorded");
      const { hostPid } = await stage.troupe.client.daemon.getDaemon({});
      const limitFiles = (bytes: string) =>
        execFileSync("prlimit", [`--pid=${hostPid}`, `--fsize=${bytes}:`]);
      limitFiles("0");
      try {
        await stage.troupe.send(id, "still live\r");
        await desk.page.getByText(/Output is not being recorded: .*EFBIG/).waitFor();
        await desk.window.waitText("still live");
      } finally {
        limitFiles("unlimited");
      }
    },
  );

  test("an ended session whose grid is taller than the pane shows its last rows", async () => {
    const id = await stage.troupe.script("seq 100; printf LAST", { rows: 80 });
    await stage.troupe.waitExit(id);
    await desk.show(id);
    const room = (await desk.page.locator(".terminal-room").boundingBox())!;
    const bottom = async () => (await desk.page.locator(".xterm-rows").getByText("LAST").boundingBox())!.y;
    await expect.poll(bottom).toBeLessThan(room.y + room.height);
  });

  test("a shell that cannot start says why, and Restart tries again", async () => {
    stage.troupe.git("worktree", "add", "--quiet", "../gone");
    await desk.show(await stage.troupe.create({ command: ["cat"], cwd: `${stage.troupe.root}/gone` }));
    await expect.poll(status).toBe("Connected");
    stage.troupe.git("worktree", "remove", "../gone");
    await desk.window.button("New terminal").click();
    await expect.poll(status).toBe("Failed to start");
    await desk.page.locator(".pane-footer").getByText("/gone").waitFor();
    stage.troupe.git("worktree", "add", "--quiet", "../gone");
    await desk.window.button("Restart").click();
    await desk.window.waitText("$");
  });

  test("a part that cannot be fetched says so, and the terminals stay", async () => {
    const puppet = await desk.puppet();
    await desk.page.route("**/panel-*.js", (route) => route.abort(), { times: 1 });
    await desk.window.button("Inspector").click();
    await desk.page.getByText("That part of the page did not load").waitFor();
    await puppet.expectInput("");
  });

  test("search finds text in the scrollback, and reports a bad pattern", async () => {
    await desk.puppet(`a Needle\n${"hay\n".repeat(200)}a needle\n${"hay\n".repeat(200)}`);
    await expect.poll(async () => (await desk.window.screen({ history: true })).length).toBe(403);
    await desk.window.press("Control+Shift+F");
    const field = desk.page.getByRole("textbox", { name: "Find in scrollback" });
    await field.fill("needle");
    await desk.page.getByText("2 of 2").waitFor();
    await field.press("Enter");
    await desk.page.getByText("1 of 2").waitFor();
    expect(await desk.highlighted()).toBe("Needle");
    await desk.window.button("Match case").click();
    await desk.page.getByText("1 of 1").waitFor();
    await desk.window.button("Regular expression").click();
    await field.fill("need(");
    await desk.page.getByText("Invalid pattern").waitFor();
  });

  test("only http and https links open", async () => {
    const link = (uri: string, text: string) => `\x1b]8;;${uri}\x1b\\${text}\x1b]8;;\x1b\\\n`;
    const page = `${stage.troupe.origin}/plain`;
    const titled = `${stage.troupe.origin}/titled`;
    await desk.puppet(
      `${link("javascript:void(0)", "script")}file:///etc/hostname\n${page}\n${link(titled, "titled")}`,
    );
    await desk.replace("window", "open", "(url) => (window.opened ??= []).push(url)");
    for (const row of [0, 1, 2, 3]) {
      const { x, y } = await desk.window.point(3, row);
      await desk.page.mouse.move(x, y);
      if (row >= 2) await desk.page.getByTitle(row === 2 ? page : titled).waitFor();
      await desk.page.mouse.click(x, y);
    }
    expect(await desk.page.evaluate("opened")).toEqual([page, titled]);
  });

  test("the theme follows the system, and the font size changes the session's grid", async () => {
    const id = await named("styled");
    const backgrounds = async () => [
      (await option("theme")).background,
      await desk.page.evaluate("getComputedStyle(document.body).backgroundColor"),
    ];
    expect(await backgrounds()).toEqual(["#14161b", "rgb(20, 22, 27)"]);
    await desk.page.emulateMedia({ colorScheme: "light" });
    await expect.poll(backgrounds).toEqual(["#fcfcfd", "rgb(252, 252, 253)"]);
    await desk.page.emulateMedia({ colorScheme: "dark" });

    await expect.poll(async () => (await desk.window.size()).cols).not.toBe(120);
    const { cols } = await desk.window.size();
    await desk.window.command("Font size: larger");
    await expect.poll(async () => (await stage.troupe.session(id)).cols).toBeLessThan(cols);
    await desk.window.reload();
    expect(await option("fontSize")).toBe(14);
    await desk.window.command("Font size: default");
  });

  test("OSC 52 writes the clipboard only from the focused, live tab, and says so", async () => {
    const hidden = await desk.puppet();
    const puppet = await desk.puppet();
    await desk.expectCopy(async () => puppet.print(osc52("from the program")), "from the program");
    await desk.page.getByText("The program copied text to your clipboard").waitFor();

    await desk.setClipboard("mine");
    await desk.window.press("Control+Shift+M");
    puppet.print(`${osc52("unfocused")}one`);
    await desk.window.waitText("readyone");
    hidden.print(`${osc52("hidden")}two`);
    await stage.troupe.waitText(hidden.id, "readytwo");
    await hidden.tab.click();
    await desk.window.waitText("readytwo");
    await desk.window.reload();
    await hidden.expectInput("");
    expect(await desk.clipboard()).toBe("mine");
  });

  test("titles, branch names and commands are drawn as text", async () => {
    const markup = "<img/src=x><b>bold</b>";
    stage.troupe.git("checkout", "--quiet", "-b", markup);
    await desk.show(await stage.troupe.shell());
    const command = `printf '\\e]2;${markup}\\a'`;
    await desk.window.type(`${command}\n`);
    await expect
      .poll(() => desk.page.locator(".facts > *").allInnerTexts())
      .toEqual(expect.arrayContaining([markup, command]));
    await expect.poll(() => tabs().allInnerTexts()).toEqual([markup]);
    expect(await desk.page.locator("img, b").count()).toBe(0);
    stage.troupe.git("checkout", "--quiet", "main");
  });

  test("screen-reader mode exposes the rows, and keys still arrive once", async () => {
    const puppet = await desk.puppet();
    await desk.window.command("Screen reader mode: on");
    await desk.page.getByRole("listitem").filter({ hasText: "alpha bravo charlie" }).waitFor();
    await desk.window.type("Ab\n");
    await puppet.expectInput("Ab\r");
    await desk.window.command("Screen reader mode: off");
  });

  test.each(["dark", "light"] as const)(
    "axe-core finds nothing serious in the %s theme",
    async (colorScheme) => {
      await desk.page.emulateMedia({ colorScheme });
      const audit = async () => expect(await violationsIn(desk.page)).toEqual([]);
      await audit();
      await desk.show(await stage.troupe.script("exit 1"));
      await desk.puppet();
      await desk.window.button("Split").click();
      await desk.select("alpha");
      await desk.blockCopying();
      await desk.window.press("Control+Shift+C");
      await desk.window.press("Control+Shift+F");
      await desk.page.getByRole("search").waitFor();
      await audit();
      for (const key of ["Control+Shift+K", "Control+Shift+Slash"]) {
        await desk.window.press(key);
        await desk.page.getByRole("dialog").waitFor();
        await audit();
        await desk.window.press("Escape");
      }
      await desk.disconnect();
      await audit();
      await desk.reconnect();
    },
  );
});

describe("with WebGL", () => {
  const desk = useDesk(stage, USUAL, {
    viewport: { width: 800, height: 400 },
    prepare: (page) =>
      page.addInitScript(`localStorage["troupe.settings"] = '{"version":1,"drawing":"webgl"}'`),
  });
  const canvas = () => desk.page.locator(".xterm-screen > canvas:not([class])");
  /** Expects new output to change what the terminal looks like. */
  const expectPainting = async (print: (text: string) => void) => {
    const picture = async () => (await desk.page.locator(".xterm-screen").screenshot()).toString("base64");
    const before = await picture();
    print("\n\x1b[41m painted \x1b[m");
    await expect.poll(picture).not.toBe(before);
  };

  test("the first tab still paints after 25 more were opened and closed", async () => {
    const first = await desk.puppet();
    const ids = await Promise.all(
      Array.from({ length: 25 }, () => stage.troupe.create({ command: ["cat"] })),
    );
    for (const id of ids) await desk.show(id);
    expect(await desk.page.locator(".xterm").count()).toBe(1);
    for (const _ of ids) await desk.window.press("Control+Shift+X");
    expect(await desk.window.sessionId()).toBe(first.id);
    expect(await canvas().evaluate((element: any) => element.getContext("webgl2").isContextLost())).toBe(
      false,
    );
    await expectPainting(first.print);
  });

  test("a lost context falls back to the DOM, with the same renderer and selection", async () => {
    const puppet = await desk.puppet(`${CAPTURE_MOUSE}alpha bravo\n`);
    await desk.retain("bravo");
    await canvas().evaluate((element: any) =>
      element.getContext("webgl2").getExtension("WEBGL_lose_context").loseContext(),
    );
    await desk.page.locator(".xterm-rows").getByText("alpha bravo").waitFor();
    await expectPainting(puppet.print);
    await desk.expectCopy(() => desk.shortcut("copy"), "bravo");
  });

  test("a browser that has no WebGL draws with the DOM", async () => {
    const real =
      "function (type, ...rest) { return type === 'webgl2' ? null : original.call(this, type, ...rest); }";
    await desk.replace("HTMLCanvasElement.prototype", "getContext", real);
    await desk.puppet();
    await desk.page.locator(".xterm-rows").getByText("alpha bravo").waitFor();
  });
});

describe("at phone width", () => {
  const desk = useDesk(stage, USUAL, {
    viewport: { width: 375, height: 667 },
    hasTouch: true,
    isMobile: true,
  });

  test("a swipe scrolls the history, or turns the wheel for a program that has the mouse", async () => {
    const puppet = await desk.puppet("row\n".repeat(200));
    await expect.poll(async () => (await desk.window.screen({ history: true })).length).toBe(201);
    const swipeDown = async () => {
      for (const row of [2, 5, 8, 11, 12.5]) {
        const touchPoints = [await desk.window.point(1, row)];
        await desk.cdp.send("Input.dispatchTouchEvent", {
          type: row === 2 ? "touchStart" : "touchMove",
          touchPoints,
        });
      }
      await desk.cdp.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    };
    await swipeDown();
    await expect
      .poll(() => desk.window.terminal(({ buffer: { active } }) => active.baseY - active.viewportY))
      .toBe(10);
    puppet.print("\x1b[?1000h\x1b[?1006h");
    await desk.page.locator(".enable-mouse-events").waitFor();
    await swipeDown();
    await expect.poll(() => puppet.received().match(/\x1b\[<64;/g)?.length).toBe(10);
  });

  test("a row of keys stands in for the missing ones, and nothing overflows", async () => {
    const puppet = await desk.puppet();
    for (const name of ["Esc", "Tab", "Up", "Ctrl", "Left", "Ctrl"]) await desk.window.button(name).tap();
    await desk.window.type("cc");
    puppet.print("\x1b[?1hset");
    await desk.window.waitText("readyset");
    await desk.window.button("Down").tap();
    await puppet.expectInput("\x1b\t\x1b[A\x1b[1;5D\x03c\x1bOB");
    expect(await desk.page.evaluate("document.documentElement.scrollWidth")).toBe(375);

    await desk.window.button("Sidebar").tap();
    await desk.page.getByRole("navigation").getByText("puppet").tap();
    expect(await desk.page.getByRole("navigation").isVisible()).toBe(false);
  });
});
