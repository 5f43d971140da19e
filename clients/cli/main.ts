import { execute } from "./execute.js";
import { createProgram, withDefaultCommand } from "./program.js";

await execute(createProgram(), withDefaultCommand(process.argv.slice(2)));
