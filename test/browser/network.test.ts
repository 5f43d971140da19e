import { describe, expect, test, vi } from "vitest";
import { ActorStatus } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { openLink, openSession, TroupeWindow } from "../support/browser.js";
import { BRACKETED_PASTE, CAPTURE_MOUSE, numbered, useDesk, useStage } from "../support/desk.js";

const stage = useStage();

describe("one window", () => {
  const desk = useDesk(stage);
  const topRow = () =>
    desk.window.terminal(({ buffer: { active } }) =>
      active.getLine(active.viewportY).translateToString(true),
    );
  const scrollUp = async () => {
    const { x, y } = await desk.window.point(5, 5);
    await desk.page.mouse.move(x, y);
    await desk.page.mouse.wheel(0, -600);
    await desk.window.waitState({ scroll: "scrolledUp" });
  };
  /** Chromium's automation keeps every page visible, so this tells the page what the browser would. */
  const setHidden = (hidden: boolean) =>
    desk.page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);

  test("the reading position holds while a program repaints with 2J, and under a flood", async () => {
    const puppet = await desk.puppet(numbered(300));
    await desk.window.waitRows(301);
    await scrollUp();
    const reading = await topRow();
    for (const frame of ["first", "second", "third"]) {
      puppet.print(`\x1b[2J\x1b[H${frame} frame\n`);
      await desk.window.waitText(`${frame} frame`);
    }
    expect(await topRow()).toBe(reading);

    puppet.print(`${numbered(400_000)}flood over`);
    await stage.troupe.waitText(puppet.id, "flood over");
    await desk.page.getByText("Output is paused until you scroll to the end").waitFor();
    expect(await topRow()).toBe(reading);
    await desk.window.button("Jump to latest").click();
    await desk.window.waitText("flood over");
  });

  test("a view that is scrolled up when 3J comes follows the output", async () => {
    const puppet = await desk.puppet(numbered(500));
    await desk.window.waitRows(501);
    await scrollUp();
    puppet.print(`\x1b[3J${numbered(500)}after`);
    await desk.window.waitText("after");
    await desk.window.waitState({ scroll: "atBottom", view: "following" });
    expect(await topRow()).toBe((await desk.window.screen())[0]);
  });

  test("after another page and Back, it reconnects and keys arrive once", async () => {
    const puppet = await desk.puppet();
    await desk.window.type("a");
    await expect.poll(puppet.received).toBe("a");
    await desk.page.goto("about:blank");
    await desk.page.goBack();
    await desk.window.attached();
    await desk.window.type("b");
    // The same events as when the browser keeps the page frozen for Back.
    await desk.page.evaluate('dispatchEvent(new PageTransitionEvent("pagehide", { persisted: true }))');
    await desk.page.evaluate('dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }))');
    await desk.window.type("c");
    await puppet.expectInput("abc");
  });

  test("a hidden page takes no output and never resizes, and shows the current screen on return", async () => {
    // A shell would redraw its prompt at the first resize, at a time of its own.
    const id = await stage.troupe.script("echo ready; read; seq 2000000; read");
    await desk.show(id);
    await desk.window.waitText("ready");
    await expect.poll(async () => (await desk.window.size()).cols).not.toBe(120);
    const { cols } = await desk.window.size();
    const expectRequest = async (kind: string, cause: () => Promise<unknown>) => {
      const before = stage.relay.attachRequests.length;
      await cause();
      await expect
        .poll(() => stage.relay.attachRequests.slice(before).map((each) => each.case))
        .toContain(kind);
    };
    await expectRequest("pause", () => setHidden(true));
    await expectRequest("viewport", () => desk.page.setViewportSize({ width: 900, height: 600 }));
    const received = stage.relay.attachResponses.length;
    await stage.troupe.send(id, "\r");
    await stage.troupe.waitText(id, "^2000000$");
    expect(stage.relay.attachResponses.slice(received)).toEqual([]);
    expect((await stage.troupe.session(id)).cols).toBe(cols);
    await setHidden(false);
    await desk.window.waitText(/^2000000$/);
    await expect.poll(async () => (await desk.window.size()).cols).toBeLessThan(cols);
    await desk.page.setViewportSize({ width: 1280, height: 720 });
  });

  test("a paste into a view that is held back is framed by the program's present modes", async () => {
    const puppet = await desk.puppet();
    await desk.select("alpha");
    await desk.disconnect();
    puppet.print(`${BRACKETED_PASTE}asked`);
    await stage.troupe.waitText(puppet.id, "asked");
    await desk.reconnect();
    await desk.window.waitState({ view: "heldBack" });
    await desk.setClipboard("one\ntwo");
    await desk.shortcut("paste");
    await puppet.expectInput("\x1b[200~one\rtwo\x1b[201~");
  });

  test.each(["after", "just before"])(
    "an ended session's output is drawn if its held view is released %s its stream ends",
    async (when) => {
      const { relay } = stage;
      const puppet = await desk.puppet();
      await desk.select("alpha");
      await desk.disconnect();
      puppet.print(" last words");
      await stage.troupe.waitText(puppet.id, "last words");
      await stage.troupe.client.sessions.stopSession({ sessionId: puppet.id });
      relay.mend();
      relay.stall((response) => response?.kind.case === "event" && response.kind.value.kind.case === "exit");
      await expect.poll(() => relay.isStalled).toBe(true);
      await desk.window.waitState({ view: "heldBack" });
      if (when === "after") {
        relay.mend();
        await desk.window.attached();
      }
      const before = relay.attachRequests.length;
      await desk.window.click(3, 5);
      if (when === "just before") {
        // The host has ended the call that this request goes to, and the page has yet to hear of it.
        await expect
          .poll(() => relay.attachRequests.slice(before).map((kind) => kind.case))
          .toContain("resume");
        relay.mend();
      }
      await desk.window.waitText("ready last words");
    },
  );

  test("keys typed while the link is cut arrive if it returns soon, and never after a sleep", async () => {
    const puppet = await desk.puppet();
    await desk.replace("Date", "now", `() => ${Date.now()}`);
    await desk.disconnect();
    await desk.window.type("soon");
    await desk.reconnect();
    await puppet.expectInput("soon");
    await desk.disconnect();
    await desk.window.type("stale\n");
    // Timers stand still during a sleep, and the wall clock goes on.
    await desk.replace("Date", "now", "() => real() + 3_600_000");
    await desk.reconnect();
    await puppet.expectInput("soon.");
  });

  test("a press that follows a click at once is not ended by that click's release", async () => {
    await desk.puppet(`${CAPTURE_MOUSE}alpha\n`);
    const { x: clientX, y: clientY } = await desk.window.point(1, 0);
    await desk.window.terminal(
      async (terminal, at) => {
        const screen = terminal.element.querySelector(".xterm-screen");
        const send = (type: string, more = {}) =>
          screen.dispatchEvent(new MouseEvent(type, { ...at, bubbles: true, cancelable: true, ...more }));
        // In one task, so that no timer comes between them.
        send("mousedown", { buttons: 1 });
        send("mouseup");
        send("mousedown", { buttons: 1, shiftKey: true });
        await new Promise((resolve) => setTimeout(resolve));
      },
      { clientX, clientY },
    );
    expect((await desk.window.tab())!.value.pointer).toBe("down");
    await desk.page.mouse.up();
    await desk.window.waitState({ pointer: "up" });
  });

  test("a page that reconnects to another build reloads, but not while it holds a selection", async () => {
    const puppet = await desk.puppet();
    await desk.select("alpha");
    await desk.page.evaluate("window.sameLoad = true");
    await desk.page.route(
      (url) => url.pathname === "/",
      (route) => route.fulfill({ body: "another build" }),
      { times: 1 },
    );
    await desk.replace(
      "window",
      "setInterval",
      "(run, ms) => real(() => { run(); if (ms === 500) window.checks = (window.checks ?? 0) + 1; }, ms)",
    );
    await desk.disconnect();
    await desk.reconnect();
    await expect.poll(() => desk.page.evaluate("window.checks")).toBeGreaterThan(1);
    expect(await desk.page.evaluate("window.sameLoad")).toBe(true);
    await Promise.all([desk.page.waitForEvent("load"), desk.window.type("x")]);
    await desk.window.attached();
    await puppet.expectInput("x");
  });

  test("typing costs one message a key, and nothing else", async () => {
    const id = await stage.troupe.script("echo ready; exec cat");
    await desk.show(id);
    await desk.window.waitText("ready");
    // A page asks for the worktrees a while after it has loaded, and acknowledges a screen once it is drawn.
    await desk.page.getByRole("button", { name: /^Review main/ }).waitFor();
    await desk.window.nextFrame();
    await desk.window.type("a");
    await desk.window.waitText(/^a$/);
    const before = stage.relay.sent.length;
    await desk.window.type("bcdefgh");
    await desk.window.waitText("abcdefgh");
    expect(stage.relay.sent.length - before).toBe(7);
  });

  test("no selected or recovery text is sent, logged or stored", async () => {
    // Colours split the word in the output, so that only the page ever holds it whole.
    const word = "quetzalcoatl";
    const puppet = await desk.puppet("quetz\x1b[1malco\x1b[matl\n");
    await desk.select(word);
    await desk.expectCopy(() => desk.shortcut("copy"), word);
    await desk.expectCopy(() => desk.copyButton.click(), word);
    await desk.blockCopying();
    await desk.window.press("Control+Shift+C");
    expect(await desk.recovery.inputValue()).toBe(word);
    await desk.disconnect();
    await desk.reconnect();
    await desk.window.button("Dismiss").click();
    await puppet.expectInput("");

    const sent = Buffer.concat(stage.relay.sent);
    expect(sent.includes(`"length":${word.length}`) && sent.includes("manualRecovery")).toBe(true);
    for (const encoding of ["utf8", "utf16le"] as const) expect(sent.includes(word, 0, encoding)).toBe(false);
    expect(stage.troupe.filesHolding("quetz")).not.toEqual([]);
    expect(stage.troupe.filesHolding(word)).toEqual([]);
    expect(await desk.page.evaluate("JSON.stringify([localStorage, sessionStorage])")).not.toContain(word);
  });

  test("the daemon's actors equal the page's, also after a reconnect and after a restart", async () => {
    const inPage = () =>
      desk.page.evaluate(() =>
        (window as any).troupe.actors.map((actor: any) => {
          const { _nodes, context } = actor.getSnapshot();
          const states = _nodes
            .filter((node: any) => node.type === "atomic")
            .map((node: any) => node.path.join("."));
          return {
            name: actor.id,
            states: states.sort(),
            sessionId: context.sessionId,
            selection: context.selection,
          };
        }),
      );
    const inDaemon = async () => {
      const { actors } = await stage.troupe.client.inspect.listActors({});
      const live = actors.filter(
        ({ machine, status }) => machine !== "session" && status === ActorStatus.ACTIVE,
      );
      return live.map(({ name, states, context }) => {
        const leaves = states.filter((state) => !states.some((other) => other.startsWith(`${state}.`)));
        return {
          name,
          states: leaves.sort(),
          sessionId: context?.sessionId,
          selection: context?.selection,
        };
      });
    };
    const expectEqual = () =>
      vi.waitFor(
        async () => expect(await inDaemon()).toEqual(expect.arrayContaining(await inPage())),
        30_000,
      );

    const first = await desk.puppet();
    await desk.select("alpha");
    await desk.puppet();
    await expectEqual();

    await desk.disconnect();
    await first.tab.click();
    await desk.select("bravo");
    await desk.blockCopying();
    await desk.copyButton.click();
    await desk.reconnect();
    await desk.window.waitState({ link: "live" });
    await desk.recovery.waitFor();
    const recovering = (await inPage()).map(({ states }: any) => states.includes("manualRecovery"));
    expect(recovering).toEqual([false, true, false]);
    await expectEqual();

    await stage.troupe.restart();
    await expectEqual();
  });
});

test("an idle page keeps its link busy, and notices by itself when the link goes dead", async () => {
  const { troupe, relay, browser } = stage;
  const { url } = await troupe.client.access.createLink({ sessionId: await troupe.shell() });
  const window = await openLink(browser, relay.link(url), { prepare: (page) => page.clock.install() });
  await window.waitText("$");
  const probes = () => relay.calls.filter((method) => method.endsWith("/GetDaemon")).length;
  const before = probes();
  // Well within the 60 s after which relays close an idle link.
  await expect.poll(() => window.page.clock.fastForward(10_000).then(probes)).toBeGreaterThan(before);
  await window.type("echo late-$((1 + 1))\n");
  await window.waitText("late-2");

  await window.page.evaluate(`window.saidSo = false;
    new MutationObserver(() => { saidSo ||= document.body.textContent.includes("Disconnected"); })
      .observe(document.body, { subtree: true, childList: true, characterData: true })`);
  relay.stall();
  const connections = () => relay.calls.filter((method) => method.endsWith("/SyncWindow")).length;
  const opened = connections();
  for (let period = 0; period < 4; period++) await window.page.clock.fastForward(10_000);
  await expect.poll(connections).toBeGreaterThan(opened);
  expect(await window.page.evaluate("saidSo")).toBe(true);
  relay.mend();
  await window.type("echo back-$((1 + 2))\n");
  await window.waitText("back-3");
  await window.close();
});

test("8 browser tabs with 8 terminals each all load and type", async () => {
  const { troupe, browser } = stage;
  const ids = await Promise.all(Array.from({ length: 8 }, () => troupe.create({ command: ["cat"] })));
  const first = await openSession(browser, troupe, ids[0]!);
  const windows = [first];
  while (windows.length < 8) windows.push(new TroupeWindow(await first.page.context().newPage()));
  for (const [index, window] of windows.entries()) {
    for (const id of ids) {
      await window.page.goto(`${troupe.origin}/#session=${id}`);
      await expect.poll(() => window.sessionId()).toBe(id);
      await window.type(`${index}`);
      await window.waitText("01234567".slice(0, index + 1));
    }
    expect(await window.page.getByRole("tab").count()).toBe(8);
  }
  for (const id of ids) expect(await troupe.screen(id)).toEqual(["01234567"]);
  expect(windows.flatMap(({ errors }) => errors)).toEqual([]);
  await first.close();
});
