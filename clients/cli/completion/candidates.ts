// Works out what may come next on a command line, from the commands' own definitions.
import type { Argument, Command, Option } from "commander";
import type { Session } from "../../../proto/gen/troupe/v1/session_pb.js";
import type { TroupeClient } from "../../sdk/client.js";
import { findTarget } from "../../sdk/target.js";
import { clientOf } from "../connection.js";
import { describeCommand, describeState } from "../describe.js";

export type Candidate = [value: string, description: string];
type Source = (client: TroupeClient, options: { signal: AbortSignal }) => Promise<Candidate[]>;

/** A shell is frozen meanwhile. */
const PATIENCE_MS: number = 2000;
/** Shells insert a value as it is, and some come from a daemon. */
const PLAIN_WORD: RegExp = /^[\w.=-]+$/;
/** The names of the arguments and options' values that are paths. */
const PATH: RegExp = /\b(dir|file|paths?|project|worktree|command)\b/;

const sessions: Source = async (client, options) => {
  const all = (await client.sessions.listSessions({}, options)).sessions;
  const described = (session: Session, label: string): string => `${label} (${describeState(session)})`;
  // The latest of those that share a name describes it.
  return [
    ...new Map(all.map((each) => [each.name, described(each, describeCommand(each))])),
    ...all.map((each): Candidate => [each.id, described(each, each.name || describeCommand(each))]),
  ];
};
const tokens: Source = async (client, options) =>
  (await client.access.listTokens({}, options)).tokens.map(({ id, name }) => [id, name]);
const providers: Source = async (client, options) =>
  (await client.agents.listProviders({}, options)).providers.map(({ name, command }) => [name, command]);

/** By "COMMAND NAME", or else by the name alone, of an argument or option. */
const SOURCES: ReadonlyMap<string, Source> = new Map(
  Object.entries({
    id: sessions,
    session: sessions,
    "run words": sessions,
    "revoke id": tokens,
    provider: providers,
  }),
);

/** `words` follow "troupe", and the last is the one being typed. Undefined means that a path belongs there. */
export async function complete(program: Command, words: readonly string[]): Promise<Candidate[] | undefined> {
  const current = words.at(-1) ?? "";
  const found = await candidates(program, words.slice(0, -1), current);
  return found?.filter(([value]) => value.startsWith(current) && PLAIN_WORD.test(value));
}

async function candidates(
  program: Command,
  before: string[],
  current: string,
): Promise<Candidate[] | undefined> {
  let command = program;
  let position = 0;
  let literal = false;
  /** An option that still lacks its value. */
  let open: Option | undefined;
  const withValue = (flag: string): Option | undefined =>
    command.options.find(({ long, short, required }) => required && (long === flag || short === flag));
  for (const word of before) {
    const next = command.commands.find((each) => each.name() === word);
    if (open) open = undefined;
    else if (word === "--") literal = true;
    else if (!literal && word.startsWith("-")) open = withValue(word);
    else if (next) command = next;
    else position++;
  }
  if (open) return values(command, open);

  const help = command.createHelp();
  const options = help
    .visibleOptions(command)
    .map(({ long, short, description }): Candidate => [long ?? short ?? "", description]);
  if (!literal && current.startsWith("-")) {
    const [flag = ""] = current.split("=", 1);
    const joined = flag === current ? undefined : withValue(flag);
    if (!joined) return options;
    return (await values(command, joined))?.map(([value, description]) => [`${flag}=${value}`, description]);
  }
  if (command.commands.length > 0)
    return help.visibleCommands(command).map((each) => [each.name(), help.subcommandDescription(each)]);
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
  if (literal && argument?.variadic) return undefined;
  return argument ? values(command, argument) : options;
}

async function values(command: Command, slot: Argument | Option): Promise<Candidate[] | undefined> {
  if (slot.argChoices) return slot.argChoices.map((choice) => [choice, ""]);
  const source = SOURCES.get(`${command.name()} ${slot.name()}`) ?? SOURCES.get(slot.name());
  if (!source) return PATH.test("flags" in slot ? slot.flags : slot.name()) ? undefined : [];
  try {
    // Tab starts no daemon.
    return await source(clientOf(findTarget()), { signal: AbortSignal.timeout(PATIENCE_MS) });
  } catch {
    return [];
  }
}
