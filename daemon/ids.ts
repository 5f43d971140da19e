import { randomBytes } from "node:crypto";
import { refusal } from "../proto/errors.js";
import { ErrorReason } from "../proto/gen/troupe/v1/errors_pb.js";

/** 80 random bits: unique across machines, and told apart by the first few characters. */
export function newId(): string {
  return randomBytes(10).toString("hex");
}

/** Finds what an id, or a unique prefix of one, names. */
export function findById<T>(
  all: ReadonlyMap<string, T>,
  prefix: string,
  noun: string,
  missing: ErrorReason,
): T {
  const exact = all.get(prefix);
  if (exact !== undefined) return exact;
  if (prefix === "") throw refusal(ErrorReason.INVALID_REQUEST, `a ${noun} id is required`);
  const [first, ...others] = [...all.keys()].filter((id) => id.startsWith(prefix));
  const quoted = JSON.stringify(prefix.slice(0, 80));
  if (first === undefined) throw refusal(missing, `there is no ${noun} with the id ${quoted}`);
  if (others.length > 0) {
    const examples = `${first} and ${others[0]}`;
    throw refusal(
      ErrorReason.AMBIGUOUS_ID,
      `${quoted} starts ${others.length + 1} ${noun} ids, such as ${examples}`,
    );
  }
  return all.get(first) as T;
}
