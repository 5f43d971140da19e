import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { fromBinary, isMessage } from "@bufbuild/protobuf";
import { protoCamelCase } from "@bufbuild/protobuf/reflect";
import { type DescriptorProto, FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import type { Plugin } from "esbuild";

/** How protoc-gen-es writes a file's descriptor, with those of its imports. */
const FILE_DESC: RegExp = /\bfileDesc\("([^"]+)"(?:, (\[[^\]]*\]))?\)/;
/** Not the package's index, which imports the well-known types before it and so would form a cycle. */
const REGISTRY: string = resolve("node_modules/@bufbuild/protobuf/dist/esm/registry.js");

/**
 * Decodes the generated files' descriptors now, and not at each start. To decode even one, protobuf-es
 * must first build the descriptor of descriptors, which takes half as long as Node takes to start.
 */
export const decodedDescriptors: Plugin = {
  name: "decoded-descriptors",
  setup(build): void {
    build.onLoad({ filter: /_pb\.[jt]s$/ }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      const [call, encoded = "", imports = "[]"] = FILE_DESC.exec(source) ?? [];
      if (!call) return undefined;
      const contents = `${source.replace(call, `describeFile(${imports})`)}
        import { createFileRegistry } from ${JSON.stringify(REGISTRY)};
        function describeFile(imports) {
          ${declareFile(encoded)}
          file.dependency = imports.map(({ proto }) => proto.name);
          return createFileRegistry(file, (name) => imports.find(({ proto }) => proto.name === name)).getFile(file.name);
        }`;
      return { contents, loader: "ts" };
    });
  },
};

/** Code that declares `file`. As in a decoded message, a field that is not set is found on the prototype. */
function declareFile(encoded: string): string {
  const file = fromBinary(FileDescriptorProtoSchema, Buffer.from(encoded, "base64"));
  file.messageType.forEach(addJsonNames);
  const prototypes: string[] = [];
  function literal(value: unknown): string {
    if (Array.isArray(value)) return `[${value.map(literal).join()}]`;
    if (!isMessage(value)) return JSON.stringify(value);
    const entries = Object.entries(value);
    const usual = entries.filter(
      ([key, each]) => key === "$typeName" || (Array.isArray(each) && each.length === 0),
    );
    const prototype = JSON.stringify({ ...Object.getPrototypeOf(value), ...Object.fromEntries(usual) });
    if (!prototypes.includes(prototype)) prototypes.push(prototype);
    const own = entries
      .filter((entry) => !usual.includes(entry))
      .map(([key, each]) => `${key}:${literal(each)}`);
    return `{__proto__:unset[${prototypes.indexOf(prototype)}],${own.join()}}`;
  }
  const code = literal(file);
  return `const unset = [${prototypes.join()}], file = ${code};`;
}

/** The generator leaves out those that follow from a field's name. */
function addJsonNames({ field, nestedType }: DescriptorProto): void {
  for (const each of field) each.jsonName ||= protoCamelCase(each.name);
  nestedType.forEach(addJsonNames);
}
