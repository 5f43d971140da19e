import type { Database } from "./database.js";

export interface TokenRow {
  readonly id: string;
  readonly name: string;
  readonly hash: string;
  readonly created_at: number;
}

/** Pages' tokens and links' codes. Only their hashes are stored. */
export class CredentialStore {
  constructor(private readonly database: Database) {}

  /** Oldest first. */
  tokens(): TokenRow[] {
    return this.database.prepare("SELECT * FROM tokens ORDER BY rowid").all() as TokenRow[];
  }

  addToken({ id, name, hash, created_at }: TokenRow): void {
    this.database.prepare("INSERT INTO tokens VALUES (?, ?, ?, ?)").run([id, name, hash, created_at]);
  }

  removeToken(id: string): void {
    this.database.prepare("DELETE FROM tokens WHERE id = ?").run([id]);
  }

  addCode(hash: string, expiresAt: number): void {
    this.database.prepare("DELETE FROM link_codes WHERE expires_at <= ?").run([Date.now()]);
    this.database.prepare("INSERT INTO link_codes VALUES (?, ?)").run([hash, expiresAt]);
  }

  /** Uses a code up, and returns whether it was still good. */
  spendCode(hash: string): boolean {
    const spend = this.database.prepare("DELETE FROM link_codes WHERE hash = ? AND expires_at > ?");
    return spend.run([hash, Date.now()]).changes > 0;
  }
}
