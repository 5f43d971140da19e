import { create, fromJsonString, toJsonString } from "@bufbuild/protobuf";
import { type Timestamp, timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import { type Grant, GrantSchema, type Token, TokenSchema } from "../../proto/gen/troupe/v1/access_pb.js";
import { type Database, write } from "./database.js";

interface TokenRow {
  readonly id: string;
  readonly name: string;
  readonly hash: string;
  readonly created_at: number;
  readonly expires_at: number | null;
  readonly allowed: string;
}

/** Tokens and links' codes. Only their hashes are stored. */
export class CredentialStore {
  constructor(private readonly database: Database) {}

  /** Each token with its hash, oldest first. */
  tokens(): [Token, string][] {
    const rows = this.database.prepare("SELECT * FROM tokens ORDER BY rowid").all() as TokenRow[];
    return rows.map(({ id, name, hash, created_at, expires_at, allowed }) => [
      create(TokenSchema, {
        id,
        name,
        grant: fromJsonString(GrantSchema, allowed),
        createTime: timestampFromMs(created_at),
        expireTime: expires_at === null ? undefined : timestampFromMs(expires_at),
      }),
      hash,
    ]);
  }

  addToken({ id, name, grant, createTime, expireTime }: Token, hash: string): void {
    const times = [timestampMs(createTime as Timestamp), expireTime ? timestampMs(expireTime) : null];
    const insert = this.database.prepare("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)");
    write(this.database, () =>
      insert.run([id, name, hash, ...times, toJsonString(GrantSchema, grant as Grant)]),
    );
  }

  removeToken(id: string): void {
    write(this.database, () => this.database.prepare("DELETE FROM tokens WHERE id = ?").run([id]));
  }

  addCode(hash: string, expiresAt: number, grant: Grant): void {
    write(this.database, () => {
      this.database.prepare("DELETE FROM link_codes WHERE expires_at <= ?").run([Date.now()]);
      const insert = this.database.prepare("INSERT INTO link_codes VALUES (?, ?, ?)");
      insert.run([hash, expiresAt, toJsonString(GrantSchema, grant)]);
    });
  }

  /** Uses a code up, and returns what it grants if it was still good. */
  spendCode(hash: string): Grant | undefined {
    const spend = this.database.prepare(
      "DELETE FROM link_codes WHERE hash = ? AND expires_at > ? RETURNING allowed",
    );
    const [row] = write(this.database, () => spend.all([hash, Date.now()])) as { allowed: string }[];
    return row && fromJsonString(GrantSchema, row.allowed);
  }
}
