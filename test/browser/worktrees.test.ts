import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Locator } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { violationsIn } from "../support/accessibility.js";
import { launchBrowser, openLink, type WindowOptions } from "../support/browser.js";
import { Repo } from "../support/repositories.js";
import { startTroupe } from "../support/troupe.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const CART = `import { price } from "./price.js";\n\nexport function total(items) {\n  let sum = 0;\n  for (const item of items) sum += price(item);\n  return sum;\n}\n`;

/** A daemon of its own, a project with one commit, and a page on it. */
async function start(options?: WindowOptions) {
  const t = await startTroupe();
  onTestFinished(() => t.close());
  const repo = await new Repo(t, t.project).open();
  repo.commit({ "src/cart.js": CART, "README.md": "# Shop\n" });
  const window = await openLink(browser, t.ready.url, options);
  onTestFinished(() => window.close());
  await window.attached();
  const { page } = window;
  const review = (branch: string) => page.getByRole("button", { name: new RegExp(`^Review ${branch}(:|$)`) });
  return { t, repo, window, page, review, dialog: page.getByRole("dialog") };
}

const text = (locator: Locator) => expect.poll(() => locator.allInnerTexts().then((all) => all.join("\n")));

test("a worktree is made, worked in, reviewed, merged and removed", async () => {
  const { t, repo, window, page, review, dialog } = await start();
  await window.command("New worktree");
  await dialog.getByLabel("Branch").fill("not..valid");
  await window.press("Enter");
  await text(dialog.getByRole("alert")).toContain("is not a branch name");
  await dialog.getByLabel("Branch").fill("fix/total");
  await window.press("Enter");
  const path = `${t.project}.worktrees/fix-total`;
  await expect.poll(async () => (await t.session(await window.sessionId())).cwd).toBe(path);
  await window.waitText(/^\$$/);
  await window.type(
    "sed -i.old 's/sum = 0/sum = 10/' src/cart.js; rm src/*.old; git commit -qam Tip; echo new >new.txt\n",
  );
  await expect
    .poll(() => review("fix/total").locator(".unseen").textContent())
    .toBe("Review fix/total: 1 changed file, 1 ahead of main");

  await text(page.locator(".session[data-current=true] .detail")).toMatch(/^fix\/total · sed /);
  await window.press("Control+Shift+K");
  await window.type("fix/total");
  await text(page.getByRole("option").first()).toMatch(/ · fix\/total · sed /);
  await window.press("Escape");

  await window.command("Review this worktree");
  await text(dialog.locator(".file-name")).toBe("new.txt\nsrc/cart.js");
  await text(dialog.locator("mark")).toBe("0\n10");
  // On the choice of a base, an arrow key that was meant to scroll would change what is merged where.
  await expect.poll(() => dialog.locator(":focus").getAttribute("aria-label")).toBe("Changes");
  await window.button("Merge…").click();
  await dialog.getByLabel("Commit message").waitFor();
  await window.type("Add a note\n");
  await text(dialog).toContain("Merged into main");
  await text(dialog.locator(":focus")).toBe("Keep it");
  expect([readFileSync(join(t.project, "new.txt"), "utf8"), repo.git("log", "-2", "--format=%s")]).toEqual([
    "new\n",
    "Add a note\nTip",
  ]);

  await window.button("Remove the worktree…").click();
  await text(dialog).toContain("1 live session will be stopped");
  await dialog.getByLabel("Delete the branch too").check();
  await window.button("Remove anyway").click();
  await text(page.locator(".toast")).toContain("Removed the worktree fix/total, and its branch");
  await expect.poll(() => review("fix/total").count()).toBe(0);
  expect([existsSync(path), repo.git("branch"), await dialog.count()]).toEqual([false, "* main", 0]);
});

test("a conflict and a dirty target name their files, and offer a terminal there", async () => {
  const { t, repo, window, review, dialog } = await start();
  const [clash, fine] = [await repo.add("clash"), await repo.add("fine")];
  clash.commit({ "README.md": "# Theirs\n" });
  fine.commit({ "fine.txt": "" });
  repo.commit({ "README.md": "# Ours\n" });
  repo.write({ "src/cart.js": "dirty" });
  for (const [branch, file, directory] of [
    ["clash", "README.md", clash.path],
    ["fine", "src/cart.js", repo.path],
  ] as const) {
    const before = await window.sessionId();
    await review(branch).click();
    await window.button("Merge…").click();
    await text(dialog.getByRole("list", { name: "Files in the way" })).toBe(file);
    await window.button("Open a terminal there").click();
    await expect.poll(() => window.sessionId()).not.toBe(before);
    expect((await t.session(await window.sessionId())).cwd).toBe(directory);
  }
});

test("what changes during a review is neither merged nor removed unseen", async () => {
  const { repo, window, review, dialog } = await start();
  const tree = (await repo.add("busy")).write({ "first.txt": "1\n" });
  await review("busy").click();
  await text(dialog.locator(".file-name")).toBe("first.txt");
  tree.write({ "second.txt": "2\n" });
  await text(dialog).toContain("has changed since this diff was made");
  await window.button("Merge…").click();
  await text(dialog.getByRole("alert")).toContain("has changed since it was reviewed");
  await window.button("Refresh").click();
  await text(dialog).toContain("2 uncommitted files will go into main");

  await window.button("Remove…").click();
  await text(dialog).toContain("2 uncommitted files will be lost");
  tree.write({ "third.txt": "3\n" });
  await window.button("Remove anyway").click();
  await text(dialog.getByRole("list", { name: "Uncommitted files" })).toContain("third.txt");
  expect(existsSync(tree.path)).toBe(true);
});

test("a worktree is kept standalone across a restart, and a missing one is removed", async () => {
  const { t, repo, window, review, dialog } = await start();
  const tree = await repo.add("own");
  await review("own").click();
  await window.button("Keep standalone").click();
  await text(dialog).toContain("standalone ·");
  expect(await window.button("Merge…").isDisabled()).toBe(true);
  await window.press("Escape");
  await t.restart();
  rmSync(tree.path, { recursive: true });
  await expect
    .poll(() => review("own").locator(".unseen").textContent())
    .toBe("Review own: missing, standalone");
  await review("own").click();
  await window.button("Remove").click();
  await expect.poll(() => review("own").count()).toBe(0);
});

test("a huge diff is drawn in parts, and names and contents stay text", async () => {
  const { repo, window, review, dialog } = await start();
  const many = Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`many/${n}`, "x\n".repeat(50)]));
  repo.write({
    "0 <img src=x>": `<script>x</script>\u202e\n${"y".repeat(5000)}\n`,
    "1-long": "line\n".repeat(50_000),
    ...many,
  });
  await review("main").click();
  const [odd, long] = [dialog.locator(".file").nth(0), dialog.locator(".file").nth(1)];
  await text(odd).toMatch(/<img src=x>.*<script>x<\/script>U\+202E.*3,000 more characters/s);
  expect(await dialog.locator("tr").count()).toBeLessThan(500);
  await window.button("Load this diff").click();
  await expect.poll(() => long.locator("tr").count()).toBe(1000);
  await window.button("Show more").click();
  await expect.poll(() => long.locator("tr").count()).toBe(2000);
  await dialog.getByLabel("Filter files").fill("many/99");
  await expect.poll(() => dialog.locator("tr").count()).toBe(51);
});

test.each([
  ["dark", { colorScheme: "dark" }],
  ["light", { colorScheme: "light" }],
  ["phone", { colorScheme: "dark", viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true }],
] as const)("every view passes axe-core and fits: %s", async (name, options) => {
  const { repo, window, page, review, dialog } = await start(options);
  const [tree, clash, gone] = [
    await repo.add("discounts"),
    await repo.add("a-rather-long-name/for-a-branch"),
    await repo.add("gone"),
  ];
  tree.commit(
    {
      "src/cart.js": CART.replace("items) {", "items, discount = 0) {").replace(
        "return sum;",
        "// Never below zero.\n  return Math.max(0, sum - discount);",
      ),
    },
    "Take a discount off the total",
  );
  tree.write({
    "test/cart.test.js": 'test("a discount", () => {\n\texpect(total([], 5)).toBe(0);\n});\n',
    "logo.png": Buffer.from([0, 1]),
  });
  clash.commit({ "README.md": "# Theirs\n" });
  repo.commit({ "README.md": "# Ours\n" });
  rmSync(gone.path, { recursive: true });
  const check = async (view: string) => {
    const part = (await dialog.count()) > 0 ? "dialog" : ".sidebar";
    expect.soft(await violationsIn(page, part, true), view).toEqual([]);
    expect(
      await page.evaluate(
        `[...document.querySelectorAll("dialog")].some((box) => box.scrollWidth > box.clientWidth)`,
      ),
    ).toBe(false);
  };
  const sidebar = async () => name === "phone" && (await window.button("Sidebar").click());

  await sidebar();
  await expect
    .poll(() => review("discounts").locator(".unseen").textContent())
    .toContain("2 changed files, 1 ahead of main, 1 behind");
  await text(review("gone")).toContain("missing");
  await check("sidebar");
  await window.button("New worktree of project").click();
  await dialog.getByLabel("Branch").fill("next");
  await check("create");
  await window.button("Close").click();
  await sidebar();
  await review("discounts").click();
  await window.button("Merge…").click();
  await text(dialog).toContain("There are no conflicts");
  await check("merge");
  if (name !== "phone") await window.button("Side by side").click();
  await window.button("Remove…").click();
  await text(dialog).toContain("will be lost");
  await check("remove");
  await window.button("Close").click();
  await sidebar();
  await review("a-rather-long-name/for-a-branch").click();
  await window.button("Merge…").click();
  await text(dialog).toContain("These files conflict");
  await check("conflict");
});

test("a read-only page reviews worktrees and offers no change, and a session's link shows none", async () => {
  const { t, repo, window: owner } = await start();
  (await repo.add("spike")).write({ "README.md": "# Changed\n" });
  const open = async (sessionId?: string) => {
    const window = await openLink(
      browser,
      (await t.client.access.createLink({ sessionId, readOnly: true })).url,
    );
    onTestFinished(() => window.close());
    return window.page;
  };
  const page = await open();
  await page.getByRole("button", { name: /^Review spike/ }).hover();
  await expect.poll(() => page.getByRole("button", { name: /New worktree|Start a shell/ }).count()).toBe(0);
  await page.getByRole("button", { name: /^Review spike/ }).click();
  await text(page.getByRole("dialog")).toContain("# Changed");
  expect(
    await page.getByRole("button", { name: /^(Terminal|Keep standalone|Merge…|Remove…)$/ }).count(),
  ).toBe(0);
  expect(await page.getByLabel("Base").isDisabled()).toBe(true);

  const confined = await open(await owner.sessionId());
  await confined.getByRole("status").getByText("Watching").waitFor();
  expect(await confined.getByRole("heading", { name: "Worktrees" }).count()).toBe(0);
});
