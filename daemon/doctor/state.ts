import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import Sqlite from "libsql";
import { errorMessage } from "../../proto/errors.js";
import { failure, ok, warning } from "../../proto/findings.js";
import { type Finding, Verdict } from "../../proto/gen/troupe/v1/doctor_pb.js";
import type { Home } from "../../proto/home.js";
import { MIB } from "../../proto/limits.js";
import { isFitForState } from "../state-folder.js";
import { DATABASE_FILE, versionOf } from "../store/database.js";
import { LOCK_FILE, lockState } from "../store/lock.js";
import { MIGRATIONS } from "../store/migrations.js";
import { lastPort } from "../store/settings.js";

/** Two sessions' journals, at their default limit. */
const LOW_MIB: number = 1024;
/** Seconds of a busy program's output. */
const FULL_MIB: number = 16;
const ELSEWHERE: string = "set TROUPE_HOME to another folder of your own";

export interface StateReport {
  readonly findings: Finding[];
  readonly lastPort?: number;
}

/** Checks the state folder, its disk and its database. What is not there yet is not made. */
export function checkState(home: Home, running: boolean): StateReport {
  let nearest = home.state;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const folder = checkFolder(home, nearest);
  if (folder.verdict === Verdict.FAILURE) return { findings: [folder] };
  const database = checkDatabase(join(home.state, DATABASE_FILE));
  const lock = running ? [] : checkLock(home);
  return { ...database, findings: [folder, ...lock, checkDisk(nearest), ...database.findings] };
}

function checkFolder({ state, tokenFile }: Home, nearest: string): Finding {
  const stats = statSync(nearest);
  if (!stats.isDirectory())
    return failure("state", `${nearest} is not a folder`, `Move it, or ${ELSEWHERE}.`);
  if (nearest === state && !isFitForState(stats)) {
    return failure("state", `${state} is shared or another user's`, `Take it with chown, or ${ELSEWHERE}.`);
  }
  const files = [DATABASE_FILE, LOCK_FILE, "logs", "sessions"].map((name) => join(state, name));
  for (const path of [nearest, tokenFile, ...files].filter(existsSync)) {
    try {
      accessSync(path, path === tokenFile ? constants.R_OK : constants.R_OK | constants.W_OK);
    } catch (error) {
      return failure("state", errorMessage(error), `Give yourself access to ${path}, or ${ELSEWHERE}.`);
    }
  }
  if (nearest !== state) return ok("state", `${state} will be made at the first start`);
  if ((stats.mode & 0o077) === 0) return ok("state", `${state} is private`);
  return warning(
    "state",
    `other users can enter ${state}`,
    "Run chmod 700 on it, as the daemon's next start will.",
  );
}

function checkLock({ state, socket }: Home): Finding[] {
  const file = join(state, LOCK_FILE);
  if (!existsSync(file)) return [];
  try {
    const unlock = lockState(state);
    unlock?.();
    if (unlock) return [];
  } catch (error) {
    return [
      failure("state", `${file} cannot be locked: ${errorMessage(error)}`, "Delete it; it holds no data."),
    ];
  }
  const fix = `Unless it is just starting, end the process that lsof shows for ${file}. Sessions run on.`;
  return [failure("state", `a daemon holds the state folder, but does not listen on ${socket}`, fix)];
}

function checkDisk(folder: string): Finding {
  const { bavail, bsize } = statfsSync(folder);
  return judgeRoom(Math.floor((bavail * bsize) / MIB));
}

export function judgeRoom(freeMib: number): Finding {
  if (freeMib >= LOW_MIB) return ok("disk", `${(freeMib / 1024).toFixed(1)} GiB free`);
  const fix =
    'Make room: "troupe rm" deletes a session\'s output, and total_mb under [journal] limits all of it.';
  const summary = `${freeMib} MiB free. On a full disk, output is not recorded`;
  return (freeMib < FULL_MIB ? failure : warning)("disk", summary, fix);
}

function checkDatabase(path: string): StateReport {
  if (!existsSync(path)) return { findings: [] };
  let database: Sqlite.Database | undefined;
  try {
    database = new Sqlite(path);
    const version = versionOf(database);
    if (version > MIGRATIONS.length) {
      return { findings: [failure("database", `a newer Troupe wrote ${path}`, "Upgrade Troupe.")] };
    }
    const [[result]] = database.prepare("PRAGMA quick_check(1)").raw().all() as [[string]];
    if (result !== "ok") throw new Error(result);
    return { findings: [ok("database", "intact")], lastPort: version > 0 ? lastPort(database) : undefined };
  } catch (error) {
    const fix = "Restore it from a backup, or move it aside to start with no projects and sessions.";
    return { findings: [failure("database", `${path} is damaged: ${errorMessage(error)}`, fix)] };
  } finally {
    database?.close();
  }
}
