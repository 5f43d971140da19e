import { expect, test } from "vitest";
import { publicFiles, writeReference } from "../support/api-reference.js";

const files = publicFiles();
const reference = writeReference(files);

test("the reference is up to date. If not: npx vitest run api-reference --update", async () => {
  await expect(reference).toMatchFileSnapshot("../../docs/api-reference.md");
});

test("it names every type, and no two headings share a link", () => {
  const types = files.flatMap(({ messages, enums }) => [...messages, ...enums]);
  const nested = types.flatMap((type) =>
    "fields" in type ? [...type.nestedMessages, ...type.nestedEnums] : [],
  );
  const missing = [...types, ...nested].filter(
    ({ name }) => !reference.includes(`### ${name}\n`) && !reference.includes(`** \`${name}\``),
  );
  expect(missing.map(({ name }) => name)).toEqual([]);
  const headings = reference.toLowerCase().match(/(?<=^#+ ).*/gm)!;
  expect(headings.filter((heading, index) => headings.indexOf(heading) !== index)).toEqual([]);
});
