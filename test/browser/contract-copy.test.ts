import { describe, expect, test } from "vitest";
import { CAPTURE_MOUSE, SETTINGS, useDesk, useStage } from "../support/desk.js";

const stage = useStage();
const CAPTURED = `${CAPTURE_MOUSE}alpha bravo charlie\n`;
const MOUSE_REPORTS = /\x1b\[<[\d;]+[Mm]/g;
const numbers = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => `line ${from + index}\n`).join("");

describe.each(SETTINGS)("$name", (setting) => {
  const desk = useDesk(stage, setting);
  const viewportY = () => desk.window.terminal((terminal) => terminal.buffer.active.viewportY);

  test("rule 1: the Copy menu action, the copy shortcut and Ctrl+Insert copy through the native event", async () => {
    await desk.puppet();
    await desk.replace("navigator.clipboard", "writeText", "() => { throw new Error(); }");
    await desk.select("alpha");
    await desk.expectCopy(() => desk.window.press("Control+Insert"), "alpha");
    await desk.expectCopy(() => desk.window.press("Control+c"), "alpha");
    await desk.blockCopying();
    await desk.select("bravo");
    await desk.expectCopy(() => desk.shortcut("copy"), "bravo");
    await desk.select("charlie");
    await desk.expectCopy(() => desk.menu("copy"), "charlie");
  });

  test("rule 2: copy keys send nothing with a selection, and Ctrl+C interrupts without one", async () => {
    const puppet = await desk.puppet();
    await desk.window.press("Control+c");
    await desk.select("alpha");
    for (const key of ["Control+c", "Meta+c", "Control+Shift+C"]) await desk.window.press(key);
    if (setting.api !== "present") await desk.window.button("Dismiss").click();
    await puppet.expectInput("\x03");

    puppet.print(CAPTURE_MOUSE);
    await desk.page.locator(".enable-mouse-events").waitFor();
    await desk.retain("bravo");
    await desk.expectCopy(() => desk.window.press("Control+c"), "bravo");
    await desk.window.press("Control+c");
    await desk.window.type("!");
    await expect.poll(() => puppet.received().replace(MOUSE_REPORTS, "")).toBe("\x03.\x03!");
  });

  test("rule 3: other controls, the manual copy field too, keep the browser's shortcuts", async () => {
    const puppet = await desk.puppet();
    await desk.select("alpha");
    await desk.blockCopying();
    await desk.copyButton.click();
    await desk.recovery.evaluate((field: HTMLTextAreaElement) => field.setSelectionRange(1, 4));
    await desk.expectCopy(() => desk.shortcut("copy"), "lph");
    await desk.window.button("Dismiss").click();

    await desk.window.press("Control+Shift+F");
    const field = desk.page.getByRole("textbox", { name: "Find in scrollback" });
    await field.click();
    await desk.shortcut("paste");
    await expect.poll(() => field.inputValue()).toBe("lph");
    await desk.window.press("Escape");
    await puppet.expectInput("");
  });

  test("rule 4: the hinted drag selects under mouse capture, and other gestures reach the program", async () => {
    const puppet = await desk.puppet(`\x1b[?1002h\x1b[?1006halpha bravo charlie\n`);
    await desk.page.getByText(setting.mac ? "Option-drag to select" : "Shift-drag to select").waitFor();
    await desk.select("bravo");
    expect(await desk.highlighted()).toBe("bravo");
    await desk.window.click(2, 0);
    await puppet.expectInput("\x1b[<0;3;1M\x1b[<0;3;1m");

    // The hint also holds where nothing captures the mouse, after a click elsewhere.
    await desk.puppet();
    await desk.window.click(0, 0);
    await desk.select("charlie");
    expect(await desk.highlighted()).toBe("charlie");
  });

  test("rule 5: the button copies the live selection, else the retained one, by keyboard too", async () => {
    await desk.puppet(CAPTURED);
    expect(await desk.copyButton.isDisabled()).toBe(true);
    await desk.select("alpha");
    await desk.window.press("Control+Shift+M");
    await desk.expectCopy(() => desk.window.press("Enter"), "alpha");
    await desk.retain("bravo");
    expect(await desk.highlighted()).toBe("");
    await desk.expectCopy(() => desk.copyButton.click(), "bravo");
    expect(await desk.copyButton.isDisabled()).toBe(true);
  });

  test("rule 6: copying works after exit and while disconnected, and changes nothing", async () => {
    const puppet = await desk.puppet();
    await desk.page.evaluate("void (window.before = troupe.terminal)");
    await desk.select("bravo");
    const copyBothWays = async () => {
      await desk.expectCopy(() => desk.copyButton.click(), "bravo");
      await desk.expectCopy(() => desk.menu("copy"), "bravo");
      expect(await desk.highlighted()).toBe("bravo");
      expect(await desk.window.sessionId()).toBe(puppet.id);
      expect(await desk.page.evaluate("before === troupe.terminal")).toBe(true);
    };
    await desk.disconnect();
    await copyBothWays();
    await desk.reconnect();
    await stage.troupe.client.sessions.stopSession({ sessionId: puppet.id });
    await desk.window.waitState({ link: { ended: "seen" } });
    await copyBothWays();
  });

  test("rule 7: a blocked copy claims no success, and offers its text in its own tab", async () => {
    const first = await desk.puppet();
    await desk.select("alpha");
    await desk.setClipboard("untouched");
    // A command that says yes and fires no copy event has copied nothing.
    await desk.blockCopying();
    await desk.replace("document", "execCommand", "() => true");
    await desk.copyButton.click();
    expect(await desk.recovery.inputValue()).toBe("alpha");
    await desk.page.getByText(/Select the text below and press (Ctrl|Cmd)\+C/).waitFor();
    expect(await desk.page.getByText("Copied").count()).toBe(0);
    expect(await desk.clipboard()).toBe("untouched");
    await desk.window.press("Escape");

    const refuse = await desk.delay("writeText");
    await desk.copyButton.click();
    const second = await desk.puppet();
    if (setting.api !== "absent") await refuse();
    await second.expectInput("");
    expect(await desk.recovery.count()).toBe(0);
    await first.tab.click();
    expect(await desk.recovery.inputValue()).toBe("alpha");
  });

  test("rule 8: Ctrl+Shift+C and Ctrl+Shift+V use the asynchronous API, and say when it is blocked", async () => {
    const puppet = await desk.puppet();
    await desk.select("alpha");
    await desk.setClipboard("untouched");
    await desk.window.press("Control+Shift+C");
    if (setting.api === "present") {
      await desk.page.getByText("Copied").waitFor();
      await desk.window.press("Control+Shift+V");
      await expect.poll(puppet.received).toBe("alpha");
      return;
    }
    expect(await desk.recovery.inputValue()).toBe("alpha");
    await desk.window.button("Dismiss").click();
    await desk.window.press("Control+Shift+V");
    await desk.page.getByText(/blocked reading the clipboard. Paste with Ctrl\+V/).waitFor();
    await puppet.expectInput("");
  });

  test("rule 9: a retained selection survives output, tab switches, remounts, disconnection and exit", async () => {
    const other = await desk.puppet();
    const puppet = await desk.puppet(CAPTURED);
    await desk.retain("bravo");
    puppet.print("\x1b[2J\x1b[Hoverwritten");
    await desk.window.waitText(/^overwritten$/);
    await other.tab.click();
    await puppet.tab.click();
    await desk.window.press("Control+Shift+Backslash");
    await desk.window.press("Control+Shift+Backslash");
    await desk.disconnect();
    await desk.reconnect();
    await stage.troupe.client.sessions.stopSession({ sessionId: puppet.id });
    await desk.window.waitState({ link: { ended: "seen" }, selection: "retained" });
    await desk.expectCopy(() => desk.shortcut("copy"), "bravo");
  });

  test("rule 10: a pointer gesture, a key, a paste, a new renderer and a new session invalidate it", async () => {
    const puppet = await desk.puppet(CAPTURED);
    await desk.retain("bravo");
    await desk.setClipboard("");
    for (const key of ["Shift", "Control", "Alt", "Meta"]) await desk.window.press(key);
    await desk.shortcut("paste");
    const { x, y } = await desk.window.point(3, 3);
    await desk.page.mouse.click(x, y, { button: "right" });
    await desk.page.mouse.wheel(0, 100);
    await desk.window.waitState({ selection: "retained" });

    await desk.setClipboard("pasted");
    const invalidations = [
      () => desk.window.click(3, 3),
      () => desk.window.press("ArrowLeft"),
      () => desk.shortcut("paste"),
      () => desk.window.command("Rebuild the terminal view"),
      () => stage.troupe.client.sessions.restartSession({ sessionId: puppet.id }),
    ];
    for (const invalidate of invalidations) {
      await desk.retain("alpha");
      await invalidate();
      await desk.window.waitState({ selection: "none" });
      expect(await desk.copyButton.isDisabled()).toBe(true);
      await desk.menu("copy");
      expect(await desk.clipboard()).toBe("pasted");
    }

    // xterm.js leaves the highlight alone when it reports a click in the oldest encoding.
    await desk.puppet("\x1b[?1000halpha\n");
    await desk.select("alpha");
    await desk.window.click(3, 3);
    expect([await desk.highlighted(), await desk.copyButton.isDisabled()]).toEqual(["", true]);
  });

  test("rule 11: a copy consumes only what it captured, and leaves a newer or visible selection", async () => {
    await desk.puppet(CAPTURED);
    await desk.select("alpha");
    await desk.expectCopy(() => desk.shortcut("copy"), "alpha");
    expect(await desk.highlighted()).toBe("alpha");
    await desk.expectCopy(() => desk.shortcut("copy"), "alpha");

    const finish = await desk.delay("writeText");
    await desk.retain("bravo");
    await desk.window.press("Control+Shift+C");
    await desk.retain("charlie");
    if (setting.api !== "absent") await finish();
    if (setting.api === "present") expect(await desk.clipboard()).toBe("bravo");
    else expect(await desk.recovery.inputValue()).toBe("bravo");
    await desk.expectCopy(() => desk.copyButton.click(), "charlie");
  });

  test("rule 12: recovery text stays when the selection is invalidated", async () => {
    await desk.puppet();
    await desk.select("bravo");
    await desk.blockCopying();
    await desk.copyButton.click();
    await desk.recovery.waitFor();
    await desk.window.click(3, 3);
    await desk.window.type("x");
    await desk.window.waitState({ selection: "none" });
    const old = await desk.window.sessionId();
    await desk.window.button("Restart").click();
    await expect.poll(() => desk.window.sessionId()).not.toBe(old);
    await desk.window.waitText("ready");
    expect(await desk.recovery.inputValue()).toBe("bravo");
  });

  test("rule 13: a tab with a selection or an unfinished copy is held back on return, and says so", async () => {
    const other = await desk.puppet();
    const puppet = await desk.puppet(numbers(1, 100));
    await desk.window.waitRows(101);
    await desk.select("line 90");
    await desk.blockCopying();
    await desk.copyButton.click();
    await desk.recovery.waitFor();
    const before = await viewportY();
    await other.tab.click();
    await other.expectInput("");
    puppet.print(numbers(101, 200));
    await stage.troupe.waitText(puppet.id, "line 200");
    await puppet.tab.click();
    await desk.page.getByText(/Output is paused .* The program keeps running/).waitFor();
    expect([await viewportY(), await desk.highlighted()]).toEqual([before, "line 90"]);
    expect(await desk.window.button("Restart").isEnabled()).toBe(true);

    // Each of selection, recovery and a pressed pointer holds it by itself.
    await desk.window.click(3, 3);
    await desk.window.waitState({ selection: "none", pointer: "up", view: "heldBack" });
    await desk.page.mouse.down();
    await desk.recovery.press("Escape");
    await desk.window.waitState({ pointer: "down", view: "heldBack" });
    expect(await viewportY()).toBe(before);
    await desk.page.mouse.up();
    await expect
      .poll(() => desk.window.screen({ history: true }))
      .toEqual(await stage.troupe.screen(puppet.id, { history: {} }));
  });

  test("rule 13: history waits for a selection that was made during reattachment", async () => {
    const puppet = await desk.puppet(numbers(1, 3000));
    // Or the relay would stall at the history of the page before the reload.
    await desk.window.waitRows(3001);
    stage.relay.stall((response) => response?.kind.case === "history");
    await desk.page.reload();
    await expect.poll(() => stage.relay.isStalled).toBe(true);
    // The stream's own screen, which would replace the one that was asked for early.
    await desk.window.attached();
    await desk.select("line 2990");
    stage.relay.mend();
    await desk.window.waitState({ view: "heldBack" });
    expect([await viewportY(), await desk.highlighted()]).toEqual([0, "line 2990"]);
    await puppet.expectInput("");
    await expect
      .poll(async () => (await desk.window.screen({ history: true })).join("\n"))
      .toBe(`${numbers(1, 3000)}ready`);
  });
});
