import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, sep } from "node:path";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "does not exist",
  ENOTDIR: "is not a directory",
  EACCES: "cannot be entered: permission denied",
  ELOOP: "is a loop of symlinks",
};

/** An absolute directory's path with symlinks resolved. */
export function realDirectory(path: string): string {
  const quoted = JSON.stringify(path.slice(0, 1000));
  if (!isAbsolute(path) || path.includes("\0")) {
    throw refusal(ErrorReason.INVALID_REQUEST, `${quoted} is not an absolute path`);
  }
  try {
    const real = realpathSync.native(path);
    // Looking inside fails for a file, and for a directory that may not be entered.
    statSync(`${real}${sep}.`);
    return real;
  } catch (error) {
    const code = (error as NodeJS.ErrnoException).code ?? "";
    throw refusal(
      ErrorReason.DIRECTORY_NOT_FOUND,
      `the directory ${quoted} ${CAUSES[code] ?? `cannot be opened: ${code}`}`,
    );
  }
}

/** Whether a repository or worktree starts below `root`, on the way down to `directory`. */
export function crossesRepository(directory: string, root: string): boolean {
  for (let at = directory; at !== root; at = dirname(at)) {
    if (existsSync(join(at, ".git"))) return true;
  }
  return false;
}
