// The other contract tests run in a shell and a plain agent. This holds every profile to the same rules.
import { beforeAll, expect, test } from "vitest";
import { Profile } from "../../proto/gen/troupe/v1/session_pb.js";
import { BRACKETED_PASTE, useDesk, useStage } from "../support/desk.js";
import { Repo } from "../support/repositories.js";

const stage = useStage();
const desk = useDesk(stage);

beforeAll(async () => {
  const repo = await new Repo(stage.troupe, stage.troupe.project).open();
  repo.commit({ "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies\n---\n" });
});

test.each([
  ["TERMINAL", {}],
  ["AGENT", {}],
  ["PLANNING", {}],
  ["GOAL", { prompt: "The build passes" }],
  ["WORKTREE_AGENT", { worktree: "side" }],
  ["SKILL", { skill: "tidy" }],
] as const)("selecting, copying, pasting and the keys follow the contract in %s", async (name, request) => {
  const puppet = await desk.puppet(
    `\x1b[?1002h\x1b[?1006h${BRACKETED_PASTE}alpha bravo\n`,
    Profile[name],
    request,
  );
  await desk.page.getByText("Shift-drag to select").waitFor();
  await desk.select("alpha");
  await desk.expectCopy(() => desk.window.press("Control+c"), "alpha");
  await desk.select("bravo");
  await desk.expectCopy(() => desk.copyButton.click(), "bravo");

  await desk.setClipboard("one\ntwo");
  for (const key of ["Control+v", "Control+c", "Alt+ArrowUp", "Alt+ArrowDown", "Control+Enter", "Control+z"])
    await desk.window.press(key);
  const enterAndSuspend = name === "TERMINAL" ? "\r\x1a" : "\x1b\r";
  await puppet.expectInput(`\x1b[200~one\rtwo\x1b[201~\x03\x1b[1;3A\x1b[1;3B${enterAndSuspend}`);
  expect(await desk.highlighted()).toBe("");
});
