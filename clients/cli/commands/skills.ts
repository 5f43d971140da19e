import type { Command } from "commander";
import { ListSkillsResponseSchema, type Skill } from "../../../proto/gen/troupe/v1/agent_service_pb.js";
import { examples, type JsonOption, jsonOption } from "../arguments.js";
import { connect } from "../connection.js";
import { localEnvironment } from "../environment.js";
import { place } from "../place.js";
import { printJson, printTable } from "../print.js";

interface SkillsOptions extends JsonOption {
  readonly provider?: string;
  readonly project?: string;
  readonly cwd?: string;
}

export function addSkills(program: Command): void {
  program
    .command("skills")
    .description("list the skills that agents find here")
    .option("--provider <name>", "only this provider's")
    .option("--cwd <dir>", "the working directory (default: this one)")
    .option("--project <project>", "look in this project, by id or path")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe skills", 'troupe new --skill review --prompt "the parser"'))
    .action(async ({ provider, project, cwd, json }: SkillsOptions) => {
      const client = await connect();
      const list = await client.agents.listSkills({
        ...(await place(client, project, cwd)),
        provider,
        environment: localEnvironment(),
      });
      if (json) await printJson(ListSkillsResponseSchema, list);
      else await printTable([["NAME", "PROVIDER", "FROM", "DESCRIPTION"], ...list.skills.map(toRow)]);
    });
}

function toRow({ name, provider, inProject, description }: Skill): string[] {
  return [name, provider, inProject ? "project" : "home", description];
}
