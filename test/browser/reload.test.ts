import { expect, test } from "vitest";
import { numbered, useDesk, useStage } from "../support/desk.js";

const stage = useStage();
const desk = useDesk(stage);

test.each([0, 300])(
  "the screen over %i lines shows before the socket answers, and keys and output of that time arrive once",
  async (count) => {
    const puppet = await desk.puppet(`${numbered(count)}before\n`);
    stage.relay.stall();
    await desk.page.reload();
    await desk.window.waitText("before");
    await desk.window.type("early");
    puppet.print("after\n");
    await stage.troupe.waitText(puppet.id, "after");
    stage.relay.mend();
    await puppet.expectInput("early");
    const { lines } = await stage.troupe.client.sessions.readScreen({ sessionId: puppet.id, history: {} });
    await expect
      .poll(async () => (await desk.window.screen({ history: true })).join("\n").trimEnd())
      .toBe(lines.join("\n").trimEnd());
  },
);

test("a screen that was asked for early, and comes late, does not replace a newer one", async () => {
  const puppet = await desk.puppet("before\n");
  let release: (() => Promise<void>) | undefined;
  await desk.page.route(
    "**/PeekScreen",
    async (route) => {
      const response = await route.fetch();
      release = () => route.fulfill({ response });
    },
    { times: 1 },
  );
  await desk.page.reload();
  await expect.poll(() => release).toBeDefined();
  puppet.print("after\n");
  await desk.window.waitText("after");
  await Promise.all([desk.page.waitForEvent("requestfinished"), release!()]);
  puppet.print("last");
  await desk.window.waitText("after\nlast");
});

test("the terminal has its final size from the start", async () => {
  await desk.puppet();
  const size = await desk.window.size();
  const sent = stage.relay.attachRequests.length;
  await desk.page.reload();
  await desk.window.attached();
  await desk.window.button("Find").waitFor();
  expect(await desk.window.size()).toEqual(size);
  const reported = stage.relay.attachRequests
    .slice(sent)
    .flatMap((kind) =>
      kind.case === "start" ? [kind.value.viewport] : kind.case === "viewport" ? [kind.value] : [],
    );
  expect(reported).not.toEqual([]);
  for (const viewport of reported) expect(viewport?.size).toMatchObject(size);
});
