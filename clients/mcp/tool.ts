import { randomUUID } from "node:crypto";
import { type Duration, durationFromMs } from "@bufbuild/protobuf/wkt";
import type { ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { MAX_NAME_CHARS, MAX_REASON_CHARS } from "../../proto/limits.js";
import type { TroupeClient } from "../sdk/client.js";

/** What a tool has for the length of one call. */
export interface Call {
  readonly client: TroupeClient;
  /** Aborted when the call is cancelled or over, which ends the requests that it left open. */
  readonly signal: AbortSignal;
  /** Makes a request that is safe to repeat, and repeats it while the daemon restarts. */
  ask<T>(request: (options: { signal: AbortSignal }) => Promise<T>): Promise<T>;
  /** The id under which this call's action happens once: the model's, or else a new one. */
  readonly requestId: string;
}

/** What a tool may do, from which a client decides whether to ask its user first. */
export type Effect = "reads" | "adds" | "destroys" | "runs";

export const ANNOTATIONS: Readonly<Record<Effect, ToolAnnotations>> = {
  reads: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  adds: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  destroys: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  runs: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
};

export interface Tool<
  Input extends z.ZodRawShape = z.ZodRawShape,
  Output extends z.ZodRawShape = z.ZodRawShape,
> {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly effect: Effect;
  readonly input: Input;
  readonly output: Output;
  run(input: z.output<z.ZodObject<Input>>, call: Call): Promise<z.output<z.ZodObject<Output>> & Noted>;
}

/** Any result may say what was cut, or what to do next. */
export interface Noted {
  readonly note?: string;
}

/** Checks a tool's code against its own schemas. */
export function defineTool<Input extends z.ZodRawShape, Output extends z.ZodRawShape>(
  tool: Tool<Input, Output>,
): Tool {
  return tool as Tool;
}

/** Half of the minute after which most clients give up on a call. */
const DEFAULT_TIMEOUT_SECONDS: number = 30;
const MAX_TIMEOUT_SECONDS: number = 600;

export const SESSION_ID: z.ZodString = z
  .string()
  .min(1)
  .describe("A session's id, a unique prefix of it, or its name");
export const PROJECT: z.ZodOptional<z.ZodString> = z
  .string()
  .optional()
  .describe("A project's name or id, from list_sessions. Default: the one you are working in");
export const REASON: z.ZodOptional<z.ZodString> = z
  .string()
  .max(MAX_REASON_CHARS)
  .optional()
  .describe("Why, in a sentence. Always give it: people read it in the ledger");
export const REQUEST_ID: z.ZodOptional<z.ZodString> = z
  .string()
  .max(MAX_NAME_CHARS)
  .optional()
  .describe("Only for retries: calls with the same id act once. Never reuse one to do something again");
export const TIMEOUT: z.ZodDefault<z.ZodNumber> = z
  .number()
  .positive()
  .max(MAX_TIMEOUT_SECONDS)
  .default(DEFAULT_TIMEOUT_SECONDS)
  .describe("How long to wait. Nothing is stopped when it passes. Your client may give up after 60");
export const SKIP: z.ZodOptional<z.ZodInt> = z
  .int()
  .min(0)
  .optional()
  .describe("Where to go on after a result that was cut. Its note has the value");

export function requestIdOf(input: Record<string, unknown>): string {
  return (input.request_id as string | undefined) || randomUUID();
}

/** Gives what is left of a timeout, for each attempt at a request. Never zero, which would mean no limit. */
export function countDown(seconds: number): () => Duration {
  const end = performance.now() + seconds * 1000;
  return () => durationFromMs(Math.max(1, Math.round(end - performance.now())));
}

/** A call for the model to make next, as a note names it. */
export function nextCall(name: string, input: object): string {
  return `${name} ${JSON.stringify(input)}`;
}

/** The note on a result that has a next page, which the same call gives with this `skip`. */
export function more(name: string, input: object, skip: number | undefined): string | undefined {
  return skip === undefined ? undefined : `There is more: ${nextCall(name, { ...input, skip })}`;
}

/** Joins the sentences that apply. */
export function notes(...sentences: (string | false | undefined)[]): string | undefined {
  return sentences.filter(Boolean).join(" ") || undefined;
}
