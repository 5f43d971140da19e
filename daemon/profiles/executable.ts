// A PTY reports a program that cannot start as exit code 1, so every cause is looked for beforehand.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import which from "which";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { KIB, MIB } from "../../proto/limits.js";
import type { Variables } from "../variables.js";

/** Linux takes 128 KiB in one argument or variable, with its terminator. */
const MAX_STRING_BYTES: number = 128 * KIB - 1;
/** macOS takes 1 MiB in all of them together, with a pointer to each. */
const MAX_TOTAL_BYTES: number = MIB - 8 * KIB;
const OVERHEAD_BYTES: number = 9;
/** As much of a #! line as Linux reads. */
const SHEBANG_BYTES: number = 256;

/** Refuses arguments and variables that the system would cut short or reject. Values stay out of messages. */
export function checkStrings(argv: readonly string[], env: Variables): void {
  let total = 0;
  const check = (label: string, text: string): void => {
    if (text.includes("\0")) throw refusal(ErrorReason.INVALID_REQUEST, `${label} holds a NUL character.`);
    const size = Buffer.byteLength(text);
    if (size > MAX_STRING_BYTES) {
      throw refusal(
        ErrorReason.LIMIT_EXCEEDED,
        `${label} has ${size} bytes; the limit is ${MAX_STRING_BYTES}.`,
      );
    }
    total += size + OVERHEAD_BYTES;
    if (total > MAX_TOTAL_BYTES) {
      throw refusal(
        ErrorReason.LIMIT_EXCEEDED,
        `The arguments and the environment together have more than ${MAX_TOTAL_BYTES} bytes.`,
      );
    }
  };
  if (!argv[0]) throw refusal(ErrorReason.INVALID_REQUEST, "The command's name is empty.");
  for (const [index, arg] of argv.entries()) check(index === 0 ? "The command" : `Argument ${index}`, arg);
  for (const [name, value] of Object.entries(env)) {
    const label = JSON.stringify(name.replace(/=.*/s, "=").slice(0, 100));
    if (!name || name.includes("=")) {
      throw refusal(ErrorReason.INVALID_REQUEST, `${label} cannot be the name of a variable.`);
    }
    check(`The variable ${label}`, `${name}=${value}`);
  }
}

/** The files that a command can mean, in the order in which a shell in `cwd` would try them. */
function candidates(command: string, path: string, cwd: string): string[] {
  const folders = command.includes("/") ? [""] : path.split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, command));
}

export function findExecutable(command: string, path: string, cwd: string): string | undefined {
  return candidates(command, path, cwd).find((file) => which.sync(file, { nothrow: true }));
}

function kindOf(file: string): "directory" | "file" | undefined {
  try {
    return statSync(file).isDirectory() ? "directory" : "file";
  } catch {
    return undefined;
  }
}

/** Says why `findExecutable` found nothing. */
export function whyNotFound(command: string, path: string, cwd: string): string {
  const files = candidates(command, path, cwd);
  const plain = files.find((file) => kindOf(file) === "file");
  if (plain) return `${plain} is not executable. Allow it with chmod +x.`;
  if (!command.includes("/")) return `The command ${JSON.stringify(command)} is not on the PATH: ${path}`;
  const file = resolve(cwd, command);
  return kindOf(file) ? `${file} is a directory, not a program.` : `The command ${file} does not exist.`;
}

function firstLine(file: string): string {
  const head = Buffer.alloc(SHEBANG_BYTES);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    return head.toString("utf8", 0, readSync(descriptor, head)).split("\n")[0] ?? "";
  } catch {
    // A binary can be executable without being readable.
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Refuses a script whose #! line names a program that is not there. */
export function checkInterpreter(file: string, path: string, cwd: string): void {
  const [, interpreter, argument] = /^#![ \t]*([^ \t]+)[ \t]*([^ \t]*)/.exec(firstLine(file)) ?? [];
  if (!interpreter) return;
  const wanted = [resolve(cwd, interpreter)];
  if (interpreter.endsWith("/env") && argument && !/^-|=/.test(argument)) wanted.push(argument);
  const missing = wanted.find((command) => !findExecutable(command, path, cwd));
  if (!missing) return;
  throw refusal(
    ErrorReason.COMMAND_NOT_FOUND,
    missing.endsWith("\r")
      ? `${file} has Windows line endings, which break its #! line. Save it with LF line endings.`
      : `${file} needs the interpreter that its #! line names. ${whyNotFound(missing, path, cwd)}`,
  );
}
