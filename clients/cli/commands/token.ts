import { durationFromMs } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import {
  CreateTokenResponseSchema,
  ListTokensResponseSchema,
  RevokeTokenResponseSchema,
  type Token,
} from "../../../proto/gen/troupe/v1/access_pb.js";
import { duration, examples, type JsonOption, jsonOption } from "../arguments.js";
import { connect } from "../connection.js";
import { describeTime } from "../describe.js";
import { forEach } from "../failure.js";
import { printJson, printLines, printTable } from "../print.js";
import { findProjectId } from "../projects.js";

interface CreateOptions extends JsonOption {
  readonly readOnly?: boolean;
  readonly project?: string;
  readonly session?: string;
  /** In milliseconds. */
  readonly expires?: number;
}

const HEADINGS: readonly string[] = ["ID", "CREATED", "EXPIRES", "LIMITS", "NAME"];

export function addToken(program: Command): void {
  const group = program
    .command("token")
    .description("make, list and revoke the tokens of tools and signed-in pages")
    .addHelpText(
      "after",
      examples("troupe token create ci --expires 12h", "troupe token ls", "troupe token revoke $token_id"),
    );

  group
    .command("create")
    .description("make a token, and print its secret, which is shown only this once")
    .argument("<name>", "who will hold it, as the ledger will name them")
    .option("--read-only", "it changes nothing and types nothing")
    .option("--project <project>", "it sees this project alone, by id or path")
    .option("--session <id>", "it sees this session alone")
    .option(
      "--expires <time>",
      "how long it works, such as 30m, 12h or 7d (default: until revoked)",
      duration,
    )
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples("troupe token create ci --project . --expires 12h", "troupe token create watcher --read-only"),
    )
    .action(
      async (
        name: string,
        { readOnly, project, session, expires, json }: CreateOptions,
        command: Command,
      ) => {
        // An unset variable in a script must not widen the token to everything.
        if (project === "" || session === "")
          command.error("error: --project and --session must not be empty");
        const client = await connect();
        const made = await client.access.createToken({
          name,
          grant: {
            readOnly,
            projectId: project && (await findProjectId(client, project)),
            sessionId: session,
          },
          lifetime: expires === undefined ? undefined : durationFromMs(expires),
        });
        await (json ? printJson(CreateTokenResponseSchema, made) : printLines([made.secret]));
      },
    );

  group
    .command("ls")
    .description("list tokens, without their secrets")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe token ls"))
    .action(async ({ json }: JsonOption) => {
      const list = await (await connect()).access.listTokens({});
      await (json
        ? printJson(ListTokensResponseSchema, list)
        : printTable([HEADINGS, ...list.tokens.map(toRow)]));
    });

  group
    .command("revoke")
    .description("end a token and its open calls")
    .argument("<id...>", "the tokens' ids, or unique prefixes")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe token revoke $token_id"))
    .action(async (ids: string[], { json }: JsonOption) => {
      const { access } = await connect();
      await forEach(ids, async (tokenId) => {
        const revoked = await access.revokeToken({ tokenId });
        if (json) await printJson(RevokeTokenResponseSchema, revoked);
      });
    });
}

function toRow({ id, name, createTime, expireTime, grant }: Token): string[] {
  const { readOnly, projectId, sessionId } = grant ?? {};
  const scope = sessionId ? `session ${sessionId}` : projectId && `project ${projectId}`;
  const limits = [readOnly && "read-only", scope];
  return [
    id,
    describeTime(createTime),
    describeTime(expireTime) || "never",
    limits.filter(Boolean).join(", ") || "none",
    name,
  ];
}
