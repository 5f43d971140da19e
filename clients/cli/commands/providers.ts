import type { Command } from "commander";
import { ListProvidersResponseSchema, type Provider } from "../../../proto/gen/troupe/v1/agent_service_pb.js";
import { ProfileSchema } from "../../../proto/gen/troupe/v1/session_pb.js";
import { enumName, examples, type JsonOption, jsonOption } from "../arguments.js";
import { connect } from "../connection.js";
import { localEnvironment } from "../environment.js";
import { printJson, printTable } from "../print.js";

export function addProviders(program: Command): void {
  program
    .command("providers")
    .description("list the kinds of agent, and which are installed")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe providers"))
    .action(async ({ json }: JsonOption) => {
      const { agents } = await connect();
      const list = await agents.listProviders({ environment: localEnvironment() });
      if (json) await printJson(ListProvidersResponseSchema, list);
      else await printTable([["NAME", "PROFILES", "RESUMES", "COMMAND"], ...list.providers.map(toRow)]);
    });
}

function toRow({ name, profiles, resumes, installed, command, install }: Provider): string[] {
  return [
    name,
    profiles.map((profile) => enumName(ProfileSchema, profile)).join(","),
    resumes ? "yes" : "no",
    installed ? command : `not installed: ${install || `${command} was not found`}`,
  ];
}
