import type { Command } from "commander";
import {
  ListProjectsResponseSchema,
  type Project,
  ProjectSchema,
  RemoveProjectResponseSchema,
} from "../../../proto/gen/troupe/v1/project_pb.js";
import { examples, type JsonOption, jsonOption } from "../arguments.js";
import { connect } from "../connection.js";
import { daemonPath, localEnvironment } from "../environment.js";
import { printJson, printLines, printTable } from "../print.js";
import { findProjectId } from "../projects.js";

export function addProject(program: Command): void {
  const group = program
    .command("project")
    .description("keep the folders in which sessions may start")
    .addHelpText(
      "after",
      examples("troupe project add ~/src/shop", "troupe project ls", "troupe project rm ~/src/shop"),
    );

  group
    .command("add")
    .description("register the project that holds a directory, and print its id")
    .argument("[dir]", "a Git repository, a directory in one, or a plain folder", ".")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe project add ~/src/shop"))
    .action(async (directory: string, { json }: JsonOption) => {
      const { projects } = await connect();
      const request = { path: daemonPath(directory), environment: localEnvironment() };
      const project = (await projects.openProject(request)).project as Project;
      await (json ? printJson(ProjectSchema, project) : printLines([project.id]));
    });

  group
    .command("ls")
    .description("list projects")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe project ls"))
    .action(async ({ json }: JsonOption) => {
      const list = await (await connect()).projects.listProjects({});
      const rows = list.projects.map(({ id, name, git, root }) => [id, name, git ? "git" : "folder", root]);
      await (json
        ? printJson(ListProjectsResponseSchema, list)
        : printTable([["ID", "NAME", "KIND", "ROOT"], ...rows]));
    });

  group
    .command("rm")
    .description("forget a project that has no sessions; its files are not touched")
    .argument("<project>", "its id, a unique prefix, or the path of its root")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe project rm ./shop"))
    .action(async (name: string, { json }: JsonOption) => {
      const client = await connect();
      const removed = await client.projects.removeProject({ projectId: await findProjectId(client, name) });
      if (json) await printJson(RemoveProjectResponseSchema, removed);
    });
}
