import axe from "axe-core";
import type { Page } from "playwright-core";

/** What axe-core finds in a part of the page, as "rule: element". With `all`, minor findings too. */
export async function violationsIn(page: Page, selector = "html", all = false) {
  if (await page.evaluate("!window.axe")) await page.evaluate(axe.source);
  const { violations }: axe.AxeResults = await page.evaluate(`axe.run(${JSON.stringify(selector)})`);
  return violations
    .filter(({ impact }) => all || impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}
