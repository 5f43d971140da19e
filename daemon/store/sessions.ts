import { fromJsonString, toJsonString } from "@bufbuild/protobuf";
import type { Statement } from "libsql";
import { type Session, SessionSchema } from "../../proto/gen/troupe/v1/session_pb.js";
import { type Database, write } from "./database.js";

/** What makes a CreateSession call safe to retry. */
export interface RequestKey {
  readonly id: string;
  /** Tells a retry from another request with the same id. */
  readonly hash: string;
}

export class SessionStore {
  private readonly inserting: Statement;
  private readonly updating: Statement;

  constructor(private readonly database: Database) {
    this.inserting = database.prepare("INSERT INTO sessions VALUES (?, ?, ?, ?, ?)");
    this.updating = database.prepare("UPDATE sessions SET description = ? WHERE id = ?");
  }

  /** Oldest first. */
  all(): Session[] {
    const rows = this.database.prepare("SELECT description FROM sessions ORDER BY rowid").all();
    return (rows as { description: string }[]).map(({ description }) =>
      fromJsonString(SessionSchema, description),
    );
  }

  byRequest(requestId: string): { readonly sessionId: string; readonly hash: string } | undefined {
    const query = "SELECT id AS sessionId, request_hash AS hash FROM sessions WHERE request_id = ?";
    return this.database.prepare(query).get([requestId]) as { sessionId: string; hash: string } | undefined;
  }

  insert(session: Session, key: RequestKey | undefined): void {
    const description = toJsonString(SessionSchema, session);
    write(this.database, () =>
      this.inserting.run([session.id, session.projectId, key?.id ?? null, key?.hash ?? null, description]),
    );
  }

  update(session: Session): void {
    write(this.database, () => this.updating.run([toJsonString(SessionSchema, session), session.id]));
  }

  remove(id: string): void {
    write(this.database, () => this.database.prepare("DELETE FROM sessions WHERE id = ?").run([id]));
  }
}
