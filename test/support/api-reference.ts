// Writes the API reference from the comments of proto/troupe/v1.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import {
  type AnyDesc,
  createFileRegistry,
  type DescEnum,
  type DescField,
  type DescFile,
  type DescMessage,
  type DescMethod,
  fromBinary,
  ScalarType,
} from "@bufbuild/protobuf";
import { FileDescriptorSetSchema, MethodOptions_IdempotencyLevel } from "@bufbuild/protobuf/wkt";
import { getComments } from "@bufbuild/protoplugin";
import { POLICY, type Reach } from "../../daemon/access/policy.js";
import { CHECKOUT } from "./examples.js";

const PACKAGE = "troupe.v1";

const INTRODUCTION = `# API reference

Every service, message and enum of \`${PACKAGE}\`. [The API](api.md) covers protocols, offsets, retries and examples.
This page is generated from the comments in [\`proto/troupe/v1\`](../proto/troupe/v1) by \`npx vitest run api-reference --update\`.

In JSON, a field may be named in lowerCamelCase, and is in replies. \`bytes\` are base64, 64-bit numbers are strings, a Duration is like \`"1.5s"\`,
and a Timestamp is RFC 3339. Each method says which [tokens](access.md#tokens) may call it, besides a full one with no limit.`;

const STREAMS = {
  unary: "",
  server_streaming: "The response is a stream.",
  client_streaming: "The request is a stream.",
  bidi_streaming: "Both are streams.",
};

const LIMITED_TO: Record<Reach, string[]> = {
  session: ["limited to the session or its project"],
  successor: ["limited to the session's project"],
  project: ["limited to the project"],
  own: ["limited to a project or session, which sees only its own"],
  all: [],
};

/** The files of the public package, with their comments, which the generated code leaves out. */
export function publicFiles() {
  const image = execFileSync(
    join(CHECKOUT, "node_modules/.bin/buf"),
    ["build", "--as-file-descriptor-set", "--output=-"],
    { cwd: CHECKOUT, maxBuffer: 2 ** 24 },
  );
  const { files } = createFileRegistry(fromBinary(FileDescriptorSetSchema, image));
  return [...files].filter(({ proto }) => proto.package === PACKAGE);
}

export function writeReference(files: DescFile[]) {
  const byName = (a: { name: string }, b: { name: string }) => a.name.localeCompare(b.name, "en");
  const services = files.flatMap((file) => file.services).sort(byName);
  const messages = files.flatMap((file) => file.messages);
  const methods = services.flatMap((service) => service.methods);
  // A message that one method alone uses stands under that method.
  const uses = [
    ...methods.flatMap(({ input, output }) => [input, output]),
    ...messages.flatMap(({ fields }) => fields.map((field) => field.message)),
  ];
  const own = new Set(
    methods
      .flatMap(({ input, output }) => [input, output])
      .filter((message) => uses.indexOf(message) === uses.lastIndexOf(message)),
  );

  const part = (label: string, message: DescMessage) =>
    own.has(message)
      ? [`**${label}** \`${message.name}\`: ${commentOf(message)}`, fieldTable(message)]
      : [`**${label}** ${link(message)}`];

  const blocks = [
    INTRODUCTION,
    table(
      ["Service", "Methods"],
      services.map((service) => [link(service), service.methods.map(link).join(", ")]),
    ),
    ...services.flatMap((service) => [
      `## ${service.name}`,
      commentOf(service),
      ...service.methods.flatMap((method) => [
        `### ${method.name}`,
        commentOf(method),
        factsOf(method),
        ...part("Request", method.input),
        ...part("Response", method.output),
      ]),
    ]),
    "## Messages",
    ...messages
      .filter((message) => !own.has(message))
      .sort(byName)
      .flatMap((message) => [`### ${message.name}`, commentOf(message), fieldTable(message)]),
    "## Enums",
    ...files
      .flatMap((file) => file.enums)
      .sort(byName)
      .flatMap((type) => [`### ${type.name}`, commentOf(type), valueTable(type)]),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function factsOf({ name, parent, methodKind, idempotency }: DescMethod) {
  const [needs, reach] = POLICY[parent.typeName]?.[name] ?? ["write", "all"];
  const tokens = [...(needs === "read" ? ["read-only"] : []), ...LIMITED_TO[reach]];
  return [
    STREAMS[methodKind],
    idempotency === MethodOptions_IdempotencyLevel.NO_SIDE_EFFECTS && "It changes nothing.",
    idempotency === MethodOptions_IdempotencyLevel.IDEMPOTENT && "It is safe to repeat.",
    `Tokens: ${tokens.join("; ") || "no other"}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function fieldTable({ fields }: DescMessage) {
  return table(
    ["Field", "Type", "Meaning"],
    fields.map((field) => [`\`${field.name}\``, typeOf(field), commentOf(field)]),
  );
}

function valueTable({ values }: DescEnum) {
  return table(
    ["Value", "Number", "Meaning"],
    values.map((value) => [`\`${value.name}\``, String(value.number), commentOf(value)]),
  );
}

function typeOf(field: DescField) {
  const scalar = (type: ScalarType) => ScalarType[type].toLowerCase();
  const named = field.message ?? field.enum;
  const type = !named
    ? scalar(field.scalar!)
    : named.file.proto.package === PACKAGE
      ? link(named)
      : named.name;
  if (field.fieldKind === "map") return `map of ${scalar(field.mapKey)} to ${type}`;
  if (field.fieldKind === "list") return `repeated ${type}`;
  if (field.oneof) return `${type}, one of \`${field.oneof.name}\``;
  return field.proto.proto3Optional ? `optional ${type}` : type;
}

function link({ name }: { name: string }) {
  return `[${name}](#${name.toLowerCase()})`;
}

/** Each paragraph on one line. Outside code, what Markdown would take for its own is escaped. */
function commentOf(desc: Exclude<AnyDesc, DescFile>) {
  return (getComments(desc).leading ?? "")
    .trim()
    .split(/\n\s*\n/)
    .map((paragraph) => paragraph.replace(/\s+/g, " "))
    .join("\n\n")
    .replace(/(`[^`]*`)|[<*\\$]/g, (character, code) => code ?? `\\${character}`);
}

function table(headings: string[], rows: string[][]) {
  if (rows.length === 0) return "";
  const line = (cells: string[]) =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n\n", " ")).join(" | ")} |`;
  return [line(headings), `|${"---|".repeat(headings.length)}`, ...rows.map(line)].join("\n");
}
