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
  `,
];
