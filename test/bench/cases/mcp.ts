import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CLI } from "../../support/troupe.js";
import type { Bench } from "../bench.js";
import { figure } from "../figures.js";
import { interleave, timed } from "../sampling.js";

export default async function* (bench: Bench) {
  const troupe = await bench.troupe();
  const session_id = await troupe.shell();
  const connect = async () => {
    const client = new Client({ name: "bench", version: "1" });
    const { project: cwd, env } = troupe;
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp"], cwd, env }),
    );
    assert((await client.listTools()).tools.length > 0);
    return client;
  };

  const starts = await interleave(
    {
      async troupe() {
        const { ms, result } = await timed(connect);
        await result.close();
        return ms;
      },
    },
    { warmUp: 1, rounds: bench.pick(9, 2) },
  );
  yield figure("Start `troupe mcp` and list its tools", starts);

  const client = await bench.scope.own(connect, (client) => client.close());
  const calling = (name: string, input: object, expected: RegExp) => async () => {
    const { ms, result } = await timed(() => client.callTool({ name, arguments: { session_id, ...input } }));
    assert.match(JSON.stringify(result.structuredContent ?? result), expected);
    return ms;
  };
  const samples = await interleave(
    {
      "troupe run_command": calling("run_command", { command: "true" }, /"exit_code":0,/),
      "troupe read_screen": calling("read_screen", {}, /"screen":".*\$/),
    },
    { warmUp: bench.pick(200, 5), rounds: bench.pick(500, 20) },
  );
  yield figure("Run `true`, MCP", samples, { of: "troupe run_command" });
  yield figure("Read the screen, MCP", samples, { of: "troupe read_screen" });
}
