import fc from "fast-check";
import { expect, test } from "vitest";
import { createMarkScanner, MAX_REPORT_BYTES } from "../../daemon/terminal/marks.js";
import { MarkKind } from "../../proto/gen/troupe/v1/event_pb.js";
import { cutAt } from "../support/cut-at.js";

const SECRET = "s3cr3t-s3cr3t_00";
const token = (secret = SECRET) => `\x1b]7770;\x1f${secret};`;
const report = (body: string, secret = SECRET) => `${token(secret)}${body}${token(secret)}\x07`;
const PROMPT = `${report("p/")}$ ${report("c")}`;

/** The output as Latin-1, with each mark written into it. Each chunk's memory is spoilt after use. */
function scan(...chunks: (string | Uint8Array)[]) {
  const scanner = createMarkScanner(SECRET);
  let text = "";
  for (const chunk of chunks.map((chunk) => Buffer.from(chunk))) {
    for (const part of scanner.push(chunk)) {
      text +=
        part instanceof Uint8Array
          ? Buffer.from(part).toString("latin1")
          : `<${MarkKind[part.kind]} ${part.directory}${part.command}${part.exitCode ?? ""}>`;
    }
    chunk.fill(0);
  }
  return text + Buffer.from(scanner.flush()).toString("latin1");
}

test("reports become marks in their place, with any text in them", () => {
  expect(scan(`a${report("p/ñ\x07;\x1b\\")}$ ${report("c")}${report("oone\r\ntwo")}b${report("f130")}`)).toBe(
    "a<PROMPT /ñ\x07;\x1b\\>$ <COMMAND ><OUTPUT one\ntwo>b<FINISHED 130>",
  );
});

test("a redrawn prompt and a status with no command give no mark", () => {
  expect(
    scan(report("f0"), PROMPT, report("c"), report("ols"), report("c"), report("f1"), report("f0")),
  ).toBe("<PROMPT />$ <COMMAND ><OUTPUT ls><FINISHED 1>");
});

test("bash's history number is no part of the command", () => {
  expect(scan(report("h   12  7 up\r\n"), report("h123456*  x\r\ny\r\n"))).toBe(
    "<OUTPUT 7 up><OUTPUT  x\ny>",
  );
});

test.each([
  ["typed again", "make\r\n\x1b[?2004l\r", "make"],
  ["pasted again", "\x1b[7mmake\x1b[27m\b\b\b\bmake\r\n", "make"],
  ["hidden by a space", " make\r\n", ""],
  ["another line, hidden", "make secret\r\n", ""],
])("when bash's history did not grow, the echo tells a line %s", (_, echo, command) => {
  expect(scan(PROMPT, echo, report("r    1  make\r\n"))).toContain(`<OUTPUT ${command}>`);
});

test("marks with another secret, and other terminals' marks, are output", () => {
  const forged = `${report("f0", "x".repeat(16))}${report("f0", "")}\x1b]133;D;0\x07\x1b]7770;\x1f\x1f\x1b`;
  expect(scan(forged)).toBe(forged);
});

test("a chunk with no mark is passed on itself, and nothing of it is held", () => {
  const chunk = Buffer.from("\x1b[31mred\x1b[0m \x1f \x1b]0;title\x07 \x1b[");
  const [first, ...rest] = createMarkScanner(SECRET).push(chunk);
  expect(first).toBe(chunk);
  expect(rest).toEqual([]);
});

test("a report that lost its end or its start swallows nothing and shows no secret", () => {
  expect(scan(`${token()}osl^C\r\n`, PROMPT)).toBe("sl^C\r\n<PROMPT />$ <COMMAND >");
  expect(scan(`eep${token()}\x07x`)).toBe("eepx");
  expect(scan(`end${token().slice(0, -1)}`)).toBe("end");
  const scanner = createMarkScanner(SECRET);
  expect(scanner.push(Buffer.from(`${token()}o${"x".repeat(MAX_REPORT_BYTES)}`))).toEqual([]);
  expect(scanner.push(Buffer.from("x"))).toMatchObject([{ length: MAX_REPORT_BYTES + 1 }]);
});

test("every other byte stays, however the output is cut", () => {
  const noise = fc.oneof(
    fc.uint8Array({ maxLength: 20 }).map((bytes) => Buffer.from(bytes)),
    fc.nat(token().length - 1).map((length) => Buffer.from(`${token().slice(0, length)}!`)),
    fc.constantFrom("\x1b", "\x1b]", "\x1f\x1f", "\x07").map((text) => Buffer.from(text)),
  );
  const piece = fc.oneof(noise, fc.string({ unit: "grapheme" }));
  fc.assert(
    fc.property(fc.array(piece), fc.array(fc.nat(), { maxLength: 40 }), (pieces, cuts) => {
      const wire = pieces.map((one) => (typeof one === "string" ? Buffer.from(report(`o.${one}`)) : one));
      const expected = pieces.map((one) =>
        typeof one === "string" ? `<OUTPUT .${one}>` : one.toString("latin1"),
      );
      expect(scan(...cutAt(Buffer.concat(wire), cuts))).toBe(expected.join(""));
    }),
    { seed: 3, numRuns: 1000 },
  );
});
