import { setTimeout as sleep } from "node:timers/promises";
import type { View } from "./view.js";

/** A fast typist's gap, and more than a frame, so that drawing one key is not billed to the next. */
const KEY_GAP_MS = 20;

/** The letters of one turn. Each is awaited together with those before it. */
export const LETTERS = [..."thequickbrownfoxjump"];

/** Takes each letter's time from `echo`, which is also given all that has been typed with it. */
export async function typeLetters(echo: (letter: string, typed: string) => Promise<number>) {
  const times: number[] = [];
  let typed = "";
  for (const letter of LETTERS) {
    await sleep(KEY_GAP_MS);
    typed += letter;
    times.push(await echo(letter, typed));
  }
  return times;
}

/** Types at the shell's prompt, and erases the line again. */
export async function echoInPage(view: View) {
  const times = await typeLetters((letter, typed) => view.press(letter, `^\\$ ${typed}`));
  await view.press("Control+u", "^\\$ *$");
  return times;
}
