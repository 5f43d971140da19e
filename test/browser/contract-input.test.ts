import { describe, expect, test } from "vitest";
import { Profile, SessionState } from "../../proto/gen/troupe/v1/session_pb.js";
import { SCROLLBACK_ROWS } from "../../proto/limits.js";
import { BRACKETED_PASTE, CTRL, META, SETTINGS, useDesk, useStage } from "../support/desk.js";

const stage = useStage();

describe.each(SETTINGS)("$name", (setting) => {
  const desk = useDesk(stage, setting);
  const sessions = () => stage.troupe.client.sessions;
  const inputsSince = (mark: number) =>
    stage.relay.attachRequests.slice(mark).flatMap((kind) => (kind.case === "input" ? [kind.value] : []));
  const countReads = async () => {
    await desk.page.evaluate("window.reads = 0");
    for (const method of ["readText", "read"]) {
      await desk.replace("navigator.clipboard", method, "() => { reads++; return real(); }");
    }
    return () => desk.page.evaluate("reads");
  };
  const newShell = async () => {
    const before = (await desk.window.tab())?.id;
    await desk.window.button("New terminal").click();
    await expect.poll(async () => (await desk.window.tab())?.id).not.toBe(before);
    await desk.window.waitText(/^\$$/);
    return {
      id: await desk.window.sessionId(),
      tab: desk.page.locator(`#tab-${(await desk.window.tab())!.id}`),
    };
  };

  test("rule 14: the Paste menu action, the paste shortcut and Shift+Insert use the native event alone", async () => {
    const puppet = await desk.puppet();
    const reads = await countReads();
    const gestures = [
      () => desk.menu("paste"),
      () => desk.shortcut("paste"),
      () => desk.window.press("Shift+Insert"),
    ];
    for (const [index, paste] of gestures.entries()) {
      await desk.setClipboard(`<${index}>`);
      await paste();
    }
    await desk.window.press("Control+v");
    await puppet.expectInput(`<0><1><2>${setting.mac ? "\x16" : "<2>"}`);
    expect(await reads()).toBe(0);
  });

  test("rule 15: a paste is framed as the program asked, and cannot end its own brackets", async () => {
    const plain = await desk.puppet();
    await desk.setClipboard("one\ntwo\r\nñ🌵");
    await desk.shortcut("paste");
    await plain.expectInput("one\rtwo\rñ🌵");

    const bracketed = await desk.puppet(BRACKETED_PASTE);
    await desk.setClipboard("one\x1b[201~two\n\x1b\x1b[201~[201~\x9b201~");
    await desk.shortcut("paste");
    await bracketed.expectInput("\x1b[200~one[201~two\r[201~[201~201~\x1b[201~");
  });

  test("rule 16: a paste is one input operation, and never reaches a replacement session", async () => {
    const puppet = await desk.puppet();
    const text = "0123456789abcdef".repeat(64 * 1024);
    await desk.setClipboard(text);
    const mark = stage.relay.attachRequests.length;
    await desk.shortcut("paste");
    await desk.window.press("Enter");
    await expect.poll(() => puppet.received().length).toBe(text.length + 1);
    expect(puppet.received() === `${text}\r`).toBe(true);
    expect(inputsSince(mark).map(({ data }) => data.length)).toEqual([text.length, 1]);

    await desk.disconnect();
    await desk.setClipboard("meant for the old one");
    await desk.shortcut("paste");
    const { session } = await sessions().restartSession({ sessionId: puppet.id });
    await stage.troupe.waitText(session!.id, "ready");
    await desk.reconnect();
    await expect.poll(() => desk.window.sessionId()).toBe(session!.id);
    await puppet.expectInput("");
  });

  test("rule 17: a pending read is discarded when the focus, tab, renderer or session changes", async () => {
    const other = await desk.puppet();
    const puppet = await desk.puppet();
    await desk.setClipboard("late");
    if (setting.api === "absent") {
      await desk.window.press("Control+Shift+V");
      await expect.poll(async () => (await desk.window.tab())?.context.attempts).toEqual([]);
      return puppet.expectInput("");
    }
    const answer = await desk.delay("readText");
    const changes = [
      () => desk.window.press("Control+Shift+M").then(() => desk.window.press("Control+Shift+M")),
      () => other.tab.click().then(() => puppet.tab.click()),
      () => desk.window.command("Rebuild the terminal view"),
      async () => {
        const { session } = await sessions().restartSession({ sessionId: puppet.id });
        await expect.poll(() => desk.window.sessionId()).toBe(session!.id);
        await stage.troupe.waitText(session!.id, "ready");
      },
    ];
    const mark = stage.relay.attachRequests.length;
    for (const change of changes) {
      await desk.window.press("Control+Shift+V");
      expect((await desk.window.tab())?.context.attempts).toHaveLength(1);
      await change();
      await answer();
      expect((await desk.window.tab())?.context).toMatchObject({ attempts: [], notice: null });
    }
    await puppet.expectInput("");
    expect(inputsSince(mark)).toHaveLength(1);

    // With no change, the same delayed read is delivered.
    await desk.window.press("Control+Shift+V");
    await answer();
    await puppet.expectInput(setting.api === "present" ? ".late" : ".");
  });

  test("rule 18: only a gesture reads the clipboard, and a program cannot", async () => {
    const puppet = await desk.puppet();
    await desk.setClipboard("secret");
    const reads = await countReads();
    puppet.print("\x1b]52;c;?\x07\x1b]52;p;?\x1b\\asked");
    await desk.window.waitText("asked");
    await desk.select("alpha");
    await desk.window.click(3, 3);
    await puppet.expectInput("");
    expect([await reads(), await desk.clipboard()]).toEqual([0, "secret"]);
  });

  test("rule 19: in an agent, Ctrl+Enter and Shift+Enter each send ESC CR in one write", async () => {
    const agent = await desk.puppet("", Profile.AGENT);
    const mark = stage.relay.attachRequests.length;
    for (const key of ["Control+Enter", "Shift+Enter", "Enter"]) await desk.window.press(key);
    await agent.expectInput("\x1b\r\x1b\r\r");
    expect(inputsSince(mark).map(({ data }) => Buffer.from(data).toString())).toEqual([
      "\x1b\r",
      "\x1b\r",
      "\r",
      ".",
    ]);

    const terminal = await desk.puppet("", Profile.TERMINAL);
    await desk.window.press("Shift+Enter");
    await terminal.expectInput("\r");
  });

  test("rule 20: Alt+Up and Alt+Down keep their modifier, in every profile", async () => {
    for (const profile of [Profile.TERMINAL, Profile.AGENT]) {
      const puppet = await desk.puppet("\x1b[?1h", profile);
      await desk.window.press("Alt+ArrowUp");
      await desk.window.press("Alt+ArrowDown");
      await puppet.expectInput("\x1b[1;3A\x1b[1;3B");
    }
  });

  test("rule 21: an agent never gets Ctrl+Z, and a shell keeps job control", async () => {
    const agent = await desk.puppet("", Profile.AGENT);
    await desk.window.press("Control+z");
    await stage.troupe.send(agent.id, "\x1a");
    await agent.expectInput("");

    await newShell();
    await desk.window.type("sh -c 'echo on-$((1 + 1)); exec cat'\n");
    await desk.window.waitText("on-2");
    await desk.window.press("Control+z");
    await desk.window.waitText(/Stopped +sh -c/);
  });

  test("rule 22: composition and AltGr pass untouched, and shortcuts work on Russian and Dvorak", async () => {
    const puppet = await desk.puppet();
    await desk.select("alpha");
    await desk.key({ key: "Process", code: "KeyN", keyCode: 229 });
    await desk.cdp.send("Input.imeSetComposition", { text: "にほ", selectionStart: 2, selectionEnd: 2 });
    await desk.key({ key: "Process", code: "KeyC", keyCode: 229, modifiers: CTRL });
    await desk.cdp.send("Input.insertText", { text: "日本" });
    await expect.poll(puppet.received).toBe("日本");
    await desk.key({ key: "AltGraph", code: "AltRight", keyCode: 225 });
    await desk.key({ key: "ć", code: "KeyC", keyCode: 67, text: "ć" });
    await desk.key({ key: "@", code: "KeyV", keyCode: 86, text: "@" });
    await puppet.expectInput("日本ć@");

    const layouts = [
      { copy: { key: "с", code: "KeyC" }, paste: { key: "м", code: "KeyV" }, word: "bravo" },
      { copy: { key: "c", code: "KeyI" }, paste: { key: "v", code: "Period" }, word: "charlie" },
    ];
    const held = (command: string) =>
      setting.mac ? { modifiers: META, commands: [command] } : { modifiers: CTRL };
    for (const { copy, paste, word } of layouts) {
      await desk.select(word);
      await desk.expectCopy(() => desk.key({ ...copy, keyCode: 67, ...held("copy") }), word);
      await desk.key({ ...paste, keyCode: 86, ...held("paste") });
      await desk.key({ ...copy, keyCode: 67, modifiers: CTRL });
    }
    // Dvorak's J is where QWERTY has C.
    await desk.select("alpha");
    await desk.key({ key: "j", code: "KeyC", keyCode: 74, modifiers: CTRL });
    await puppet.expectInput("日本ć@.bravo\x03charlie\x03\n");
  });

  test("rule 23: only a return to a clean exit that was seen starts a new session by itself", async () => {
    const other = await desk.puppet();
    const shell = await newShell();
    const leaveAndReturn = () => other.tab.click().then(() => shell.tab.click());
    const expectNoStart = async (id: string) => {
      await desk.window.waitState({ link: { ended: "seen" } });
      await leaveAndReturn();
      expect(await desk.window.tab()).toMatchObject({
        value: { launch: "idle" },
        context: { sessionId: id },
      });
    };
    const restart = async (old: string, how: () => Promise<unknown>) => {
      await how();
      await expect.poll(() => desk.window.sessionId()).not.toBe(old);
      await expect.poll(() => desk.window.screen()).toEqual(["$"]);
      return desk.window.sessionId();
    };
    const clickRestart = () => desk.window.button("Restart").click();

    // An exit in a hidden tab has not been seen. Once it has, a selection still holds the start back.
    await other.tab.click();
    await stage.troupe.send(shell.id, "echo first-$((0 + 1)); exit\r");
    await expect.poll(() => shell.tab.getAttribute("title")).toContain("Exited with code 0");
    await shell.tab.click();
    await desk.select("first-1");
    await leaveAndReturn();
    await desk.page.getByText("A new session is held back").waitFor();
    const second = await restart(shell.id, () => desk.window.click(3, 8));
    await desk.window.button("Previous output").click();
    await desk.window.waitText("first-1");
    await shell.tab.click();

    await desk.window.type("exit 3\n");
    await expectNoStart(second);
    const third = await restart(second, clickRestart);
    await desk.window.button("Stop").click();
    await expectNoStart(third);
    const fourth = await restart(third, clickRestart);

    await desk.window.reload();
    await desk.window.type("exit\n");
    await desk.window.waitState({ link: { ended: "seen" } });
    await desk.window.press("Control+Shift+BracketLeft");
    await desk.window.press("Control+Shift+BracketRight");
    expect(await desk.window.tab()).toMatchObject({
      value: { launch: "idle" },
      context: { sessionId: fourth },
    });
  });

  test("rule 24: the header shows the session's facts, and the page keeps bounded output", async () => {
    await newShell();
    await desk.window.type("mkdir -p deep && cd deep && seq 12000\n");
    await desk.window.waitText(/^12000$/);
    const { cols, rows } = await desk.window.size();
    const header = () => desk.page.locator(".facts > *").allInnerTexts();
    await expect
      .poll(header)
      .toEqual([
        "Connected",
        `${stage.troupe.project}/deep`,
        "main",
        "mkdir -p deep && cd deep && seq 12000",
        `${cols}×${rows}`,
      ]);
    await expect
      .poll(() => desk.window.terminal((terminal) => terminal.buffer.active.length))
      .toBe(SCROLLBACK_ROWS + rows);
    await desk.window.type("exit 7\n");
    await expect.poll(header).toContain("Exited with code 7");
  });

  test("rule 25: attempts and recovery text belong to their tab, and change no process", async () => {
    const other = await desk.puppet();
    const puppet = await desk.puppet();
    const { pid } = await stage.troupe.session(puppet.id);
    await desk.select("alpha");
    await desk.blockCopying();
    await desk.copyButton.click();
    await desk.recovery.waitFor();
    expect(await desk.page.evaluate("troupe.actors.length")).toBe(3);
    await other.tab.click();
    expect([await desk.recovery.count(), await desk.copyButton.isDisabled()]).toEqual([0, true]);
    await puppet.tab.click({ button: "middle" });
    expect(await desk.page.evaluate("troupe.actors.length")).toBe(1);
    await desk.show(puppet.id);
    expect([await desk.recovery.count(), await desk.copyButton.isDisabled()]).toEqual([0, true]);
    await puppet.expectInput("");
    expect(await stage.troupe.session(puppet.id)).toMatchObject({ pid, state: SessionState.RUNNING });
  });
});
