import { createHash, randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { create } from "@bufbuild/protobuf";
import { timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import { refusal } from "../../proto/errors.js";
import { type Grant, type Token, TokenSchema } from "../../proto/gen/troupe/v1/access_pb.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";
import { findById, newId } from "../ids.js";
import type { CredentialStore } from "../store/credentials.js";
import { type Holder, OWNER } from "./caller.js";

const CODE_LIFETIME_MS: number = 10 * 60_000;
/** Timers stand still while the machine sleeps, so an expiry is looked at this often at least. */
const EXPIRY_CHECK_MS: number = 60_000;

interface Issued {
  readonly token: Token;
  readonly revocation: AbortController;
}

/** The owner's token, the tokens that were given out, and the one-time codes that pages trade for theirs. */
export class Credentials {
  readonly ownerToken: string;
  private readonly ownerHash: string;
  /** By hash, oldest first. */
  private readonly issued: Map<string, Issued> = new Map();

  constructor(
    private readonly store: CredentialStore,
    tokenFile: string,
  ) {
    this.ownerToken =
      (existsSync(tokenFile) && readFileSync(tokenFile, "utf8").trim()) || writeToken(tokenFile);
    this.ownerHash = hashOf(this.ownerToken);
    chmodSync(tokenFile, 0o600);
    for (const [token, hash] of store.tokens()) this.admit(token, hash);
  }

  /** Throws unless the token is valid. */
  verify(secret: string): Holder {
    const hash = hashOf(secret);
    if (hash === this.ownerHash) return OWNER;
    const found = this.issued.get(hash);
    if (!found || found.revocation.signal.aborted || msLeft(found.token) <= 0) {
      throw refusal(ErrorReason.BAD_CREDENTIAL, "the token is unknown, was revoked or has expired");
    }
    return { name: found.token.name, grant: found.token.grant as Grant, revoked: found.revocation.signal };
  }

  createCode(grant: Grant): { readonly code: string; readonly expiresAt: number } {
    const code = newSecret();
    const expiresAt = Date.now() + CODE_LIFETIME_MS;
    this.store.addCode(hashOf(code), expiresAt, grant);
    return { code, expiresAt };
  }

  /** Uses a link's code up, or throws. */
  spendCode(code: string): Holder {
    const grant = this.store.spendCode(hashOf(code));
    if (grant) return { name: grant.readOnly ? "watcher" : "browser", grant, byCode: true };
    throw refusal(
      ErrorReason.BAD_CREDENTIAL,
      "the link was already used or has expired. Run troupe for a new one",
    );
  }

  createToken(
    { name, grant }: Holder,
    lifetimeMs?: number,
  ): { readonly token: Token; readonly secret: string } {
    const now = Date.now();
    const expireTime = lifetimeMs === undefined ? undefined : timestampFromMs(now + lifetimeMs);
    const token = create(TokenSchema, {
      id: newId(),
      name,
      grant,
      createTime: timestampFromMs(now),
      expireTime,
    });
    const secret = newSecret();
    this.store.addToken(token, hashOf(secret));
    this.admit(token, hashOf(secret));
    return { token, secret };
  }

  list(): Token[] {
    return [...this.issued.values()].map(({ token }) => token);
  }

  revoke(idOrPrefix: string): void {
    const hashes = new Map([...this.issued].map(([hash, { token }]) => [token.id, hash]));
    this.withdraw(findById(hashes, idOrPrefix, "token", ErrorReason.TOKEN_NOT_FOUND));
  }

  private admit(token: Token, hash: string): void {
    const revocation = new AbortController();
    setMaxListeners(0, revocation.signal);
    this.issued.set(hash, { token, revocation });
    const check = (): void => {
      if (msLeft(token) <= 0) this.expire(hash);
      else if (this.issued.has(hash)) setTimeout(check, Math.min(msLeft(token), EXPIRY_CHECK_MS)).unref();
    };
    if (token.expireTime) check();
  }

  private expire(hash: string): void {
    try {
      this.withdraw(hash);
    } catch {
      // The store cannot be written. The next daemon finds the token expired too.
      this.issued.delete(hash);
    }
  }

  /** It stays listed until the store has let go of it, so that a revocation that failed can be repeated. */
  private withdraw(hash: string): void {
    const found = this.issued.get(hash);
    if (!found) return;
    found.revocation.abort();
    this.store.removeToken(found.token.id);
    this.issued.delete(hash);
  }
}

function msLeft({ expireTime }: Token): number {
  return expireTime ? timestampMs(expireTime) - Date.now() : Number.POSITIVE_INFINITY;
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
