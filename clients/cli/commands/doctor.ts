import { create } from "@bufbuild/protobuf";
import type { Command } from "commander";
import {
  CheckupSchema,
  type Finding,
  Verdict,
  VerdictSchema,
} from "../../../proto/gen/troupe/v1/doctor_pb.js";
import { enumName, examples, type JsonOption, jsonOption } from "../arguments.js";
import { printJson, printTable } from "../print.js";

export function addDoctor(program: Command): void {
  program
    .command("doctor")
    .summary("check this installation, and say how to fix it")
    .description("Check what Troupe needs, without starting the daemon or any agent. Exits 1 on a failure.")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe doctor"))
    .action(async ({ json }: JsonOption) => {
      const findings = await (await import("../checkup.js")).checkUp();
      if (findings.some(({ verdict }) => verdict === Verdict.FAILURE)) process.exitCode = 1;
      if (json) await printJson(CheckupSchema, create(CheckupSchema, { findings }));
      else await printTable(findings.flatMap(toRows));
    });
}

function toRows({ verdict, check, summary, fix }: Finding): string[][] {
  return [[enumName(VerdictSchema, verdict), check, summary], ...(fix ? [["", "", fix]] : [])];
}
