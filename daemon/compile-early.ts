import { setFlagsFromString } from "node:v8";

/**
 * Has V8 turn each function into machine code when it first runs. Keys come too seldom
 * for their path to get out of the interpreter by itself, which cost an echo a third more.
 */
export function compileEarly(): void {
  setFlagsFromString("--always-sparkplug");
}
