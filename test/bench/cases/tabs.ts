import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { interleave, longest } from "../sampling.js";

const TABS = 25;
/** Shares no factor with the number of tabs, so that a round visits each, and never a neighbour. */
const STRIDE = 7;

/** Each tab holds 10,000 coloured lines. Here the text must be drawn, since a hidden terminal may hold it already. */
export default async function* (bench: Bench) {
  const { cat, history } = await bench.workloads.scrollback();
  const count = bench.pick(TABS, 4);
  const troupe = await bench.troupe();
  const session = (tab: number) => troupe.script(`${cat}; echo "tab-${tab}."; exec bash`);
  const view = await bench.troupeView({ sessionId: await session(0) });
  const { page } = view;
  for (let tab = 1; tab < count; tab++) {
    await page.goto((await troupe.client.access.createLink({ sessionId: await session(tab) })).url);
    await view.shows(`^tab-${tab}\\.`);
    await view.holdsHistory(history);
  }

  async function switchTo(tab: number) {
    const drawn = await page.evaluateHandle((text) => {
      const time = (async () => {
        const press = await new Promise<Event>((resolve) =>
          addEventListener("pointerdown", resolve, { capture: true, once: true }),
        );
        while (performance.now() - press.timeStamp < 30_000) {
          await new Promise(requestAnimationFrame);
          // A task that is queued during a frame runs once that frame has been painted.
          await new Promise((resolve) => setTimeout(resolve));
          const screens = [...document.querySelectorAll(".xterm-rows")];
          if (
            screens.some(
              (rows) =>
                rows.textContent!.includes(text) && rows.checkVisibility({ visibilityProperty: true }),
            )
          )
            return performance.now() - press.timeStamp;
        }
        throw new Error(`${text} was never drawn`);
      })();
      return { time };
    }, `tab-${tab}.`);
    await page.getByRole("tab").nth(tab).click();
    return drawn.evaluate(({ time }) => time);
  }

  async function visitAll() {
    const times: number[] = [];
    for (let step = 0; step < count; step++) times.push(await switchTo((step * STRIDE + 1) % count));
    return times;
  }

  const samples = await interleave({ troupe: visitAll }, { rounds: bench.pick(2, 1), rest: true });
  yield figure(`Switch among ${count} tabs`, samples, { target: { under: 50 } });
  yield figure(`Switch among ${count} tabs, longest`, samples, { statistic: longest });
}
