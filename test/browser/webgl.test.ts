import { expect, test } from "vitest";
import { CAPTURE_MOUSE, USUAL, useDesk, useStage } from "../support/desk.js";

const stage = useStage();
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
  const ids = await Promise.all(Array.from({ length: 25 }, () => stage.troupe.create({ command: ["cat"] })));
  for (const id of ids) await desk.show(id);
  expect(await desk.page.locator(".xterm").count()).toBe(1);
  for (const _ of ids) await desk.window.press("Control+Shift+X");
  expect(await desk.window.sessionId()).toBe(first.id);
  expect(await canvas().evaluate((element: any) => element.getContext("webgl2").isContextLost())).toBe(false);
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
