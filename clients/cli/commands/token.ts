import type { Command } from "commander";
import {
  ListTokensResponseSchema,
  RevokeTokenResponseSchema,
} from "../../../proto/gen/troupe/v1/access_pb.js";
import { examples, type JsonOption, jsonOption } from "../arguments.js";
import { connect } from "../connection.js";
import { describeTime } from "../describe.js";
import { forEach } from "../failure.js";
import { printJson, printTable } from "../print.js";

export function addToken(program: Command): void {
  const group = program
    .command("token")
    .description("list and revoke the tokens of signed-in pages")
    .addHelpText("after", examples("troupe token ls", "troupe token revoke $token_id"));

  group
    .command("ls")
    .description("list tokens, without their secrets")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe token ls"))
    .action(async ({ json }: JsonOption) => {
      const list = await (await connect()).access.listTokens({});
      const rows = list.tokens.map(({ id, name, createTime }) => [id, describeTime(createTime), name]);
      await (json
        ? printJson(ListTokensResponseSchema, list)
        : printTable([["ID", "CREATED", "NAME"], ...rows]));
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
