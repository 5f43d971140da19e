import type { Command } from "commander";
import { clockTime, fieldsText, shortName, stepEffect, treeRows } from "../../../proto/actor-view.js";
import {
  type Actor,
  ActorStatus,
  ListActorsResponseSchema,
  type Step,
  type WatchActorsResponse,
  WatchActorsResponseSchema,
} from "../../../proto/gen/troupe/v1/inspect_pb.js";
import type { TroupeClient } from "../../sdk/client.js";
import { Backoff } from "../../sdk/retry.js";
import { examples, type JsonOption, jsonOption } from "../arguments.js";
import { connect } from "../connection.js";
import { PATIENTLY } from "../patience.js";
import { note, plain, printJson, printLines } from "../print.js";

interface Options extends JsonOption {
  readonly follow?: boolean;
  readonly history?: boolean;
}

export function addInspectActors(inspect: Command): void {
  inspect
    .command("actors")
    .description("show the daemon's actors with their state and context, and the steps that they take")
    .option("-f, --follow", "go on to print each step as it is taken")
    .option("--history", "print the retained steps too")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        "troupe inspect actors",
        "troupe inspect actors --history | grep selection",
        "troupe inspect actors --follow --json | jq '.steps[].event'",
      ),
    )
    .action(async (options: Options) => {
      const client = await connect();
      if (options.follow || options.history) return watch(client, options);
      const response = await client.inspect.listActors({});
      return options.json ? printJson(ListActorsResponseSchema, response) : printTree(response.actors);
    });
}

async function watch({ inspect }: TroupeClient, { follow, history, json }: Options): Promise<void> {
  const backoff = new Backoff(PATIENTLY);
  for (;;) {
    const print = textPrinter();
    try {
      for await (const response of inspect.watchActors({ history })) {
        backoff.reset();
        await (json ? printJson(WatchActorsResponseSchema, response) : print(response));
        if (!follow && !response.more) return;
      }
      return;
    } catch (error) {
      await backoff.after(error);
    }
  }
}

/** Prints one stream: the tree as it was at the start, and then a line for each step. */
function textPrinter(): (response: WatchActorsResponse) => Promise<void> {
  let names: Map<string, string> | undefined;
  return async ({ actors, releasedIds, steps, missed }) => {
    if (!names) await printTree(actors.filter(({ status }) => status === ActorStatus.ACTIVE));
    const known = names ?? new Map<string, string>();
    names = known;
    for (const actor of actors) known.set(actor.id, `${actor.machine} ${shortName(actor)}`);
    for (const id of releasedIds) known.delete(id);
    if (missed > 0) note(`${missed} steps were dropped before they could be read`);
    await printLines(steps.map((step) => plain(stepLine(step, known.get(step.actorId)))));
  };
}

async function printTree(actors: readonly Actor[]): Promise<void> {
  if (actors.length === 0) note("there are no actors");
  const lines = treeRows(actors).flatMap(({ actor, depth }) =>
    [
      `${actor.machine} ${actor.name}`,
      `  state    ${actor.states.join(" ")}`,
      `  context  ${fieldsText(actor.context)}`,
    ].map((line) => plain("    ".repeat(depth) + line)),
  );
  await printLines(lines);
}

function stepLine(step: Step, actor: string | undefined): string {
  const event = `${step.event} ${fieldsText(step.data)}`.trimEnd();
  const reason = step.transitions.find(({ description }) => description)?.description;
  return [clockTime(step), actor, event, stepEffect(step), reason].filter(Boolean).join("  ");
}
