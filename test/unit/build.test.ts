import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type DescFile, toJson } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { decodedDescriptors } from "../../build.descriptors.js";
import { CHECKOUT } from "../support/examples.js";

test("descriptors that the build decodes equal those decoded at run time", async () => {
  const folder = join(CHECKOUT, "proto/gen/troupe/v1");
  const paths = readdirSync(folder).map((name) => join(folder, name));
  const contents = paths.map((path) => `export * from ${JSON.stringify(path)};`).join("\n");
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: CHECKOUT },
    bundle: true,
    write: false,
    globalName: "all",
    plugins: [decodedDescriptors],
  });
  expect(outputFiles[0]!.text).not.toContain("fileDesc(");
  const built = new Function(`${outputFiles[0]!.text}; return all;`)();
  const describe = (file: DescFile) => ({
    proto: toJson(FileDescriptorProtoSchema, file.proto),
    fields: file.messages.flatMap(({ fields }) =>
      fields.map((each) => [each.presence, each.oneof?.name, each.fieldKind]),
    ),
  });
  for (const path of paths) {
    const [name, file] = Object.entries(await import(path)).find(([name]) => name.startsWith("file_"))!;
    expect(describe(built[name])).toEqual(describe(file as DescFile));
  }
});
