// Every value that leaves the inspector passes through here. It lists what may be shown, so a field
// that a machine gains is hidden until someone decides otherwise.
import type { JsonObject, JsonValue } from "@bufbuild/protobuf";

/** The fields whose text is an id or one of a fixed set of words. */
const NAME_FIELD: RegExp =
  /^(id|type|kind|gesture|origin|outcome|program|notice|state|status|reason|signal|profile|provider|replaces|replacedBy|[a-z][A-Za-z]*Id)$/;
/** Such text is shown only while it has the shape of an id, or of an ending such as "exit code 3". */
const NAME: RegExp = /^([\w.:-]{0,64}|exit code \d+|killed by \w+)$/;
/** A field that a programmer named, unlike the keys of an environment or of headers. */
const FIELD: RegExp = /^[a-z][A-Za-z\d]{0,39}$/;
/** Hidden whole, whatever they hold. */
const PRIVATE_FIELD: RegExp = /^(env|environment|headers|data|text)$|token|secret|password/i;

/** With MAX_ITEMS, bounds the work for a value that is huge or refers to itself. */
const MAX_DEPTH: number = 3;
const MAX_ITEMS: number = 32;

/** A context or an event as JSON: numbers, flags, ids and names as they are, and all else as its size. */
export function redact(fields: unknown, depth: number = 0): JsonObject {
  const entries = Object.entries(fields ?? {}).filter(([, value]) => value !== undefined);
  const shown = entries.filter(([key]) => FIELD.test(key)).slice(0, MAX_ITEMS);
  const result = Object.fromEntries(shown.map(([key, value]) => [key, redactValue(key, value, depth)]));
  if (shown.length < entries.length) result["…"] = sized(entries.length - shown.length, "more field");
  return result;
}

function redactValue(key: string, value: unknown, depth: number): JsonValue {
  if (value === null || value === undefined) return null;
  if (PRIVATE_FIELD.test(key)) return "‹hidden›";
  if (typeof value === "boolean") return value;
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value === "bigint") return String(value);
  if (typeof value === "string") {
    return NAME_FIELD.test(key) && NAME.test(value) ? value : sized(value.length, "character");
  }
  if (typeof value !== "object") return `‹${typeof value}›`;
  if (ArrayBuffer.isView(value)) return sized(value.byteLength, "byte");
  if (Array.isArray(value)) {
    // Numbers could be bytes and strings could be lines, so only a short list of records is shown.
    const records =
      value.length <= MAX_ITEMS && depth < MAX_DEPTH && value.every((item) => typeof item === "object");
    return records ? value.map((item) => redactValue(key, item, depth + 1)) : sized(value.length, "item");
  }
  if (Object.getPrototypeOf(value) !== Object.prototype || depth >= MAX_DEPTH) return "‹object›";
  return redact(value, depth + 1);
}

function sized(count: number, unit: string): string {
  return `‹${count} ${unit}${count === 1 ? "" : "s"}›`;
}
