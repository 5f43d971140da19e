import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { violationsIn } from "../support/accessibility.js";
import { useDesk, useStage } from "../support/desk.js";

const stage = useStage();
const osc52 = (text: string) => `\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`;

const desk = useDesk(stage);
const tabs = () => desk.page.getByRole("tab");
const status = () => desk.page.locator(".pane.active .status").innerText();
const option = (name: string) => desk.window.terminal((terminal, key) => terminal.options[key], name);

test("the page is usable by keyboard alone", async () => {
  await desk.named("one");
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
  await troupe.client.sessions.removeSession({ sessionId: await desk.named("doomed"), force: true });
  await look(/^Removed/, "You can close its tab");
  await desk.named("orphan");
  await desk.disconnect();
  const disconnected = await look(/^Disconnected/, "Sessions keep running");
  await desk.reconnect();
  process.kill((await troupe.client.daemon.getDaemon({})).hostPid, "SIGKILL");
  const lost = await look(/^Lost/, "Its end was not seen");
  expect(new Set([ended, failed, disconnected, lost]).size).toBe(4);
  await desk.window.button("Restart").click();
  await expect.poll(status).toBe("Connected");
});

test.runIf(process.platform === "linux")("a session whose output is not being recorded says so", async () => {
  const id = await desk.named("unrecorded");
  const { hostPid } = await stage.troupe.client.daemon.getDaemon({});
  const limitFiles = (bytes: string) => execFileSync("prlimit", [`--pid=${hostPid}`, `--fsize=${bytes}:`]);
  limitFiles("0");
  try {
    await stage.troupe.send(id, "still live\r");
    await desk.page.getByText(/Output is not being recorded: .*EFBIG/).waitFor();
    await desk.window.waitText("still live");
  } finally {
    limitFiles("unlimited");
  }
});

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
  await desk.page.locator(".facts").getByText("/gone").waitFor();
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

test("search finds text in the scrollback, offers its last query again, and reports a bad pattern", async () => {
  await desk.puppet(`a Needle\n${"hay\n".repeat(200)}a needle\n${"hay\n".repeat(200)}`);
  await desk.window.waitRows(403);
  await desk.window.press("Control+Shift+F");
  const field = desk.page.getByRole("textbox", { name: "Find in scrollback" });
  await field.fill("needle");
  await desk.page.getByText("2 of 2").waitFor();
  await field.press("Enter");
  await desk.page.getByText("1 of 2").waitFor();
  expect(await desk.highlighted()).toBe("Needle");
  await desk.window.button("Match case").click();
  await desk.page.getByText("1 of 1").waitFor();
  await desk.window.press("Escape");
  await desk.window.press("Control+Shift+F");
  expect(await field.inputValue()).toBe("needle");
  await desk.window.type("hay");
  await desk.page.getByText("400 of 400").waitFor();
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
  const id = await desk.named("styled");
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
  const notice = desk.page.getByText("The program copied text to your clipboard");
  await notice.waitFor();
  await desk.window.expireMessages();
  await notice.waitFor({ state: "detached" });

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
