import { createHash, randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { refusal } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { findById, newId } from "../ids.js";
import type { CredentialStore, TokenRow } from "../store/credentials.js";

const CODE_LIFETIME_MS: number = 10 * 60_000;

/** The owner's token, pages' tokens, and the one-time codes that pages trade for theirs. */
export class Credentials {
  readonly ownerToken: string;
  /** By each valid token's hash: aborted when it is revoked. */
  private readonly valid: Map<string, AbortController> = new Map();

  constructor(
    private readonly store: CredentialStore,
    tokenFile: string,
  ) {
    this.ownerToken =
      (existsSync(tokenFile) && readFileSync(tokenFile, "utf8").trim()) || writeToken(tokenFile);
    chmodSync(tokenFile, 0o600);
    this.admit(hashOf(this.ownerToken));
    for (const { hash } of store.tokens()) this.admit(hash);
  }

  /** Throws unless the token is valid. The signal is aborted when it is revoked. */
  verify(token: string): AbortSignal {
    const revoked = this.valid.get(hashOf(token))?.signal;
    if (!revoked) throw refusal(ErrorReason.BAD_CREDENTIAL, "the token is unknown or was revoked");
    return revoked;
  }

  createCode(): { readonly code: string; readonly expiresAt: number } {
    const code = newSecret();
    const expiresAt = Date.now() + CODE_LIFETIME_MS;
    this.store.addCode(hashOf(code), expiresAt);
    return { code, expiresAt };
  }

  /** Uses a link's code up, or throws. */
  spendCode(code: string): void {
    if (this.store.spendCode(hashOf(code))) return;
    throw refusal(
      ErrorReason.BAD_CREDENTIAL,
      "the link was already used or has expired. Run troupe for a new one",
    );
  }

  createToken(name: string): string {
    const token = newSecret();
    const hash = hashOf(token);
    this.store.addToken({ id: newId(), name, hash, created_at: Date.now() });
    this.admit(hash);
    return token;
  }

  list(): TokenRow[] {
    return this.store.tokens();
  }

  revoke(idOrPrefix: string): void {
    const tokens = new Map(this.list().map((token) => [token.id, token]));
    const { id, hash } = findById(tokens, idOrPrefix, "token", ErrorReason.TOKEN_NOT_FOUND);
    this.store.removeToken(id);
    this.valid.get(hash)?.abort();
    this.valid.delete(hash);
  }

  private admit(hash: string): void {
    const revocation = new AbortController();
    setMaxListeners(0, revocation.signal);
    this.valid.set(hash, revocation);
  }
}

/** 192 bits, in characters that are safe in a URL, a header and a command line. */
function newSecret(): string {
  return randomBytes(24).toString("hex");
}

/** A secret is random, so a plain hash protects it, and looking that up leaks nothing by its timing. */
function hashOf(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}

function writeToken(file: string): string {
  const token = newSecret();
  writeFileSync(file, `${token}\n`, { mode: 0o600 });
  return token;
}
