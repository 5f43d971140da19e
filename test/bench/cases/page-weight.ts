import assert from "node:assert/strict";
import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { TROUPE } from "../sampling.js";
import type { View } from "../view.js";

/** A label that only the inspector's code holds. */
const INSPECTOR_TEXT = "Filter the timeline";

export default async function* (bench: Bench) {
  const views = await bench.views();
  const first: Record<string, number[]> = {};
  for (const view of views) first[view.contender.name] = [(await loaded(view)).kilobytes];
  yield figure("Loaded by a first visit", first, { unit: "kB" });

  const view = views[0]!;
  assert(!(await holdsInspector(view)), "the inspector's code was loaded before it was opened");
  await view.page.getByRole("button", { name: "Inspector" }).click();
  await view.page.getByRole("application", { name: "Statechart" }).waitFor();
  assert(await holdsInspector(view), "no script that was loaded holds the inspector's code");
  const added = (await loaded(view)).kilobytes - first[TROUPE]![0]!;
  yield figure("Loaded only when the inspector is opened", { troupe: [added] }, { unit: "kB" });
}

/** What the page has fetched over HTTP, as sent. */
async function loaded({ page }: View) {
  const files = await page.evaluate(() =>
    ["navigation", "resource"]
      .flatMap((type) => performance.getEntriesByType(type) as PerformanceResourceTiming[])
      .map(({ name, encodedBodySize }) => ({ url: name, bytes: encodedBodySize })),
  );
  return {
    urls: files.map(({ url }) => url),
    kilobytes: files.reduce((sum, { bytes }) => sum + bytes, 0) / 1000,
  };
}

async function holdsInspector(view: View) {
  const scripts = (await loaded(view)).urls.filter((url) => url.endsWith(".js"));
  const texts = await Promise.all(scripts.map(async (url) => (await fetch(url)).text()));
  return texts.some((text) => text.includes(INSPECTOR_TEXT));
}
