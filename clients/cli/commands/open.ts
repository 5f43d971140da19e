import type { Command } from "commander";
import { RESTART_DAEMON } from "../../../proto/findings.js";
import { CreateLinkResponseSchema } from "../../../proto/gen/troupe/v1/access_pb.js";
import { RecordKind } from "../../../proto/gen/troupe/v1/ledger_pb.js";
import { Profile, SessionState } from "../../../proto/gen/troupe/v1/session_pb.js";
import type { TroupeClient } from "../../sdk/client.js";
import { examples, type JsonOption, jsonOption } from "../arguments.js";
import { connect } from "../connection.js";
import { describeAge } from "../daemon-age.js";
import { isRemote } from "../environment.js";
import { note, printJson, printLines } from "../print.js";
import { openCurrentProject } from "../projects.js";

export function addOpen(program: Command): void {
  program
    .command("open")
    .summary('open this project in the browser (what "troupe" alone does)')
    .description(
      "Start the daemon if needed, register this project, print a link and open the browser. The link returns " +
        "to the latest shell that the page started in this directory, or starts one if none is running.",
    )
    .option("--no-open", "print the link only")
    .addOption(jsonOption())
    .addHelpText("after", examples("troupe", "troupe --no-open"))
    .action(async (options: JsonOption & { open: boolean }) => {
      const client = await connect();
      const destination = isRemote() ? {} : await findDestination(client);
      const link = await client.access.createLink(destination);
      await (options.json ? printJson(CreateLinkResponseSchema, link) : printLines([link.url]));
      if (!options.json && process.stdout.isTTY) {
        note('the link signs in once, within ten minutes. Sessions run until "troupe shutdown".');
      }
      const age = describeAge(await client.daemon.getDaemon({}));
      if (age) note(`the daemon ${age}.\n${RESTART_DAEMON}`);
      // The browser gets a code of its own, so that the printed one stays good.
      if (options.open && hasDisplay()) await browse((await client.access.createLink(destination)).url);
    });
}

/** The person's own shell in this directory, else the place for a new one. A tool's shell is left to that tool. */
async function findDestination(
  client: TroupeClient,
): Promise<{ sessionId: string } | { projectId: string; cwd: string }> {
  const here = await openCurrentProject(client);
  const { sessions } = await client.sessions.listSessions({ projectId: here.projectId });
  for (const { id, state, profile, command, cwd, replaces } of sessions.toReversed()) {
    const isShell = profile === Profile.TERMINAL && command.length === 0;
    if (!isShell || state !== SessionState.RUNNING || cwd !== here.cwd) continue;
    const filter = { sessionId: id, kind: replaces ? RecordKind.RESTART : RecordKind.CREATE };
    // The ledger needs the host, and a link is worth having without one.
    const started = await client.ledger.listRecords({ filter }).catch(() => undefined);
    if (started?.records[0]?.cause?.client === "page") return { sessionId: id };
  }
  return here;
}

/** Without one, xdg-open would start a text browser, and macOS one on a screen that the user does not see. */
function hasDisplay(): boolean {
  const { DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME, SSH_CONNECTION } = process.env;
  return process.platform === "darwin"
    ? !SSH_CONNECTION
    : Boolean(DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME);
}

async function browse(url: string): Promise<void> {
  try {
    await (await import("open")).default(url);
  } catch {
    note("could not start a browser; open the link yourself");
  }
}
