#!/usr/bin/env node
// The executable. It and the commands are built as CommonJS, since starting the loader of ES modules
// would take a fifth of a command's time.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compileCached } from "./code-cache.js";

/** The commands' bundle, whose name holds a hash of it. The build defines this. */
declare const COMMANDS_FILE: string;
/** The daemon changes V8's flags, and the doctor makes no file. */
const UNCACHED: readonly string[] = ["serve", "doctor"];

const [name = "", ...rest] = process.argv.slice(2);
// A command's help would leave a cache without the command.
const cached: boolean =
  /^[a-z]+$/.test(name) && !UNCACHED.includes(name) && !rest.some((arg) => /^(-h|--help)$/.test(arg));
const path: string = join(__dirname, COMMANDS_FILE);
const source: string = `(function (require, __filename) {${readFileSync(path, "utf8")}\n})`;
compileCached(source, path, cached ? name : undefined).runInThisContext()(require, path);
