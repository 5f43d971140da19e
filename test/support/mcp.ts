import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import { expect } from "vitest";
import { CLI, type Troupe } from "./troupe.js";

/** What docs/api.md promises of every result. */
const MAX_RESULT_BYTES = 40_000;

/** The official client, on a `troupe mcp` of its own. It checks each result against the tool's schema. */
export async function connectMcp(t: Troupe, { cwd = t.project, env = {} } = {}) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [CLI, "mcp"],
      cwd,
      env: { ...t.env, ...env },
    }),
  );
  const { tools } = await client.listTools();

  async function answer(name: string, input: object, options?: RequestOptions) {
    const result = await client.callTool({ name, arguments: { ...input } }, undefined, options);
    const [{ text }] = result.content as [{ text: string }];
    expect(Buffer.byteLength(text)).toBeLessThan(MAX_RESULT_BYTES);
    return { ...result, text };
  }

  async function call(name: string, input: object = {}, options?: RequestOptions): Promise<any> {
    const { isError, text, structuredContent } = await answer(name, input, options);
    if (isError) throw new Error(text);
    expect(JSON.parse(text)).toEqual(structuredContent);
    return structuredContent;
  }

  /** Makes the call that a result's note ends with, as a model would. Undefined if it names none. */
  function follow({ note = "" }: { note?: string }) {
    const [, name, input] = /(\w+) (\{".*\})$/.exec(note) ?? [];
    return name ? call(name, JSON.parse(input!)) : undefined;
  }

  return {
    client,
    tools,
    call,
    follow,
    /** A result and all that follow from its notes. */
    async pages(first: any) {
      const pages = [];
      for (let page = await first; page; page = await follow(page)) pages.push(page);
      return pages;
    },
    /** The words of a call that must fail. */
    async refusal(name: string, input: object) {
      const { isError, text } = await answer(name, input);
      expect(isError, text).toBe(true);
      return text;
    },
    close: () => client.close(),
  };
}

export type Mcp = Awaited<ReturnType<typeof connectMcp>>;
