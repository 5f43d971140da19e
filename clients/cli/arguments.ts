import type { DescEnum } from "@bufbuild/protobuf";
import { Argument, InvalidArgumentError, Option } from "commander";

export interface JsonOption {
  readonly json?: boolean;
}

export interface ReasonOption {
  readonly reason?: string;
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const MAX_UINT32: number = 2 ** 32 - 1;
/** 23 days. Node's timers hold no more than 2^31 milliseconds. */
const MAX_SECONDS: number = 2_000_000;

export function sessionArgument(): Argument {
  return new Argument("<id>", "the session's id, a unique prefix of it, or its name");
}

export function jsonOption(): Option {
  return new Option("--json", "print protobuf JSON, one message a line");
}

export function reasonOption(): Option {
  return new Option("--reason <text>", "why, for the ledger");
}

/** Help text, for `addHelpText("after", ...)`. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

/** For `showHelpAfterError`, in a command whose last argument may look like options. */
export function dashesAdvice(argument: string): string {
  return `What follows -- is ${argument}, whatever its dashes. Add --help for usage and examples.`;
}

/** Parses a whole number. By default it checks only what the wire can carry, and leaves limits to the daemon. */
export function integer(min: number = 0, max: number = MAX_UINT32): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^-?\d+$/.test(text) && value >= min && value <= max) return value;
    const range = max === MAX_UINT32 ? "" : ` from ${min} to ${max}`;
    throw new InvalidArgumentError(`It must be a whole number${range}.`);
  };
}

export function offset(text: string): bigint {
  if (/^\d+$/.test(text) && BigInt(text) < 2n ** 64n) return BigInt(text);
  throw new InvalidArgumentError("It must be an offset, which is a whole number.");
}

/** Parses seconds, and returns milliseconds. */
export function seconds(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)$/.test(text) && Number(text) <= MAX_SECONDS) return Math.round(Number(text) * 1000);
  throw new InvalidArgumentError(`It must be a number of seconds, such as 2.5, up to ${MAX_SECONDS}.`);
}

/** The milliseconds in a length of time with its unit, such as 30m. Undefined for any other text. */
export function spanOf(text: string): number | undefined {
  const [, count, unit = ""] = /^(\d{1,6})([smhd])$/.exec(text) ?? [];
  return count ? Number(count) * (UNIT_MS[unit] as number) : undefined;
}

/** Parses a length of time above zero, and returns milliseconds. */
export function duration(text: string): number {
  const ms = spanOf(text);
  if (ms) return ms;
  throw new InvalidArgumentError("It must be a length of time, such as 90s, 30m, 12h or 7d.");
}

/** An enum value as the command line spells it, such as "running". */
export function enumName(schema: DescEnum, value: number): string {
  return schema.value[value]?.localName.toLowerCase().replaceAll("_", "-") ?? String(value);
}

/** An option whose choices are an enum's values, and whose parsed value is the number. */
export function enumOption(flags: string, description: string, schema: DescEnum): Option {
  const numbers = schema.values.map(({ number }) => number).filter((number) => number !== 0);
  const choices = new Map(numbers.map((number) => [enumName(schema, number), number]));
  const list = [...choices.keys()].join(", ");
  return new Option(flags, description).choices([...choices.keys()]).argParser((text) => {
    const value = choices.get(text.toLowerCase());
    if (value === undefined) throw new InvalidArgumentError(`It must be one of ${list}.`);
    return value;
  });
}
