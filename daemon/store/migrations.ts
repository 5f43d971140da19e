/**
 * The schema, one step per version; SQLite's user_version counts the steps applied.
 * A released step never changes: add another.
 */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

  CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    root TEXT NOT NULL UNIQUE,
    git INTEGER NOT NULL,
    opened_at INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects (id),
    request_id TEXT UNIQUE,
    request_hash TEXT,
    -- A troupe.v1.Session, as protobuf JSON.
    description TEXT NOT NULL
  ) STRICT;

  CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    -- A troupe.v1.Grant, as protobuf JSON.
    allowed TEXT NOT NULL
  ) STRICT;

  CREATE TABLE link_codes (hash TEXT PRIMARY KEY, expires_at INTEGER NOT NULL, allowed TEXT NOT NULL) STRICT;

  -- The ledger. Kinds and outcomes have the numbers of troupe.v1's enums.
  CREATE TABLE records (
    id INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    author TEXT NOT NULL,
    client TEXT NOT NULL,
    reason TEXT NOT NULL,
    request_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    project_id TEXT NOT NULL,
    directory TEXT NOT NULL,
    worktree TEXT NOT NULL,
    branch TEXT NOT NULL,
    head TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    start_offset INTEGER NOT NULL,
    outcome INTEGER NOT NULL,
    ended_at INTEGER,
    exit_code INTEGER,
    end_offset INTEGER NOT NULL,
    text TEXT NOT NULL
  ) STRICT;
  CREATE INDEX records_revision ON records (revision);
  CREATE INDEX records_session ON records (session_id);
  CREATE INDEX records_project ON records (project_id);
  CREATE INDEX records_author ON records (author);
  CREATE INDEX records_kind ON records (kind);
  CREATE INDEX records_failed ON records (id) WHERE outcome >= 3;
  CREATE INDEX records_running ON records (session_id) WHERE outcome = 1;
  CREATE INDEX records_changes ON records (session_id, kind) WHERE kind > 2;
  CREATE VIRTUAL TABLE records_text USING fts5 (text, reason, content = records, content_rowid = id, tokenize = trigram);
  CREATE TRIGGER records_added AFTER INSERT ON records BEGIN
    INSERT INTO records_text (rowid, text, reason) VALUES (new.id, new.text, new.reason);
  END;
  CREATE TRIGGER records_deleted AFTER DELETE ON records BEGIN
    INSERT INTO records_text (records_text, rowid, text, reason) VALUES ('delete', old.id, old.text, old.reason);
  END;

  CREATE TABLE ledger_progress (
    session_id TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    offset INTEGER NOT NULL,
    retained_from INTEGER NOT NULL,
    done INTEGER NOT NULL
  ) STRICT;
  `,
];
