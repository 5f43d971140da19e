import { basename } from "node:path";
import { create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { type Project, ProjectSchema } from "../../proto/gen/troupe/v1/project_pb.js";
import type { Backlog } from "./backlog.js";
import { type Database, write } from "./database.js";

interface Row {
  readonly id: string;
  readonly root: string;
  readonly git: number;
  readonly opened_at: number;
}

export class ProjectStore {
  constructor(
    private readonly database: Database,
    private readonly backlog: Backlog,
  ) {}

  /** The one opened last comes last. */
  all(): Project[] {
    return (this.database.prepare("SELECT * FROM projects ORDER BY opened_at").all() as Row[]).map(toProject);
  }

  /** Adds a project with `id`, unless its root is known, and marks it as opened now. */
  open(id: string, root: string, git: boolean): Project {
    const opened_at = Date.now();
    const find = this.database.prepare("SELECT * FROM projects WHERE root = ? AND git = ?");
    const [known] = find.all([root, Number(git)]) as Row[];
    if (known) {
      // Only its time changes, so it opens on a full disk too.
      const touch = this.database.prepare("UPDATE projects SET opened_at = ? WHERE id = ?");
      this.backlog.add(() => write(this.database, () => touch.run([opened_at, known.id])), 0, known.id);
      return toProject({ ...known, opened_at });
    }
    const upsert = this.database.prepare(`
      INSERT INTO projects VALUES (?, ?, ?, ?)
      ON CONFLICT (root) DO UPDATE SET git = excluded.git, opened_at = excluded.opened_at
      RETURNING *`);
    return toProject(write(this.database, () => upsert.all([id, root, Number(git), opened_at]))[0] as Row);
  }

  remove(id: string): void {
    write(this.database, () => this.database.prepare("DELETE FROM projects WHERE id = ?").run([id]));
  }
}

function toProject({ id, root, git, opened_at }: Row): Project {
  const name = basename(root) || root;
  return create(ProjectSchema, { id, root, name, git: git === 1, openTime: timestampFromMs(opened_at) });
}
