import { readdirSync } from "node:fs";
import { type AnyStateMachine, StateMachine } from "xstate";

const folder = new URL("../../daemon/actors/", import.meta.url);
const files = readdirSync(folder).filter((name) => name.endsWith(".ts"));
const modules = await Promise.all(files.sort().map((name) => import(new URL(name, folder).href)));

/** Every machine that daemon/actors exports, so that a new one is drawn and documented unasked. */
export const MACHINES = modules
  .flatMap(Object.values)
  .filter((value) => value instanceof StateMachine) as AnyStateMachine[];
