import headless from "@xterm/headless";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createPlainText } from "../../daemon/terminal/plain-text.js";
import { createQueryFilter } from "../../daemon/terminal/query-filter.js";
import { bytesOf, chunked, chunkSizes, joined, unrulyOutput } from "../support/output-bytes.js";

const csi = (bodies: string) => bodies.split(" ").map((body) => `\x1b[${body}`);
const osc = (bodies: string) =>
  bodies.split(" ").flatMap((body) => [`\x1b]${body}\x07`, `\x1b]${body}\x1b\\`]);

const QUERIES = [
  ...["\x05", "\x1bZ", "\x9a", "\x9b6n", "\x1bP$qm\x1b\\", "\x1bP+q544e\x1b\\", "\x1b_Gi=31,a=q;AAAA\x1b\\"],
  ...csi(
    "c 0c >c =c 5n 6n ?6n ?996n 4$p ?2026$p >q >0q 14t 14;2t 16t 18t 21t ?u ?4m >4;?m ?1;1S x 1$w 1;1*y ?2048h",
  ),
  ...osc(
    "4;1;? 4;1;red;2;? 10;? 11;? 10;?;? 12;? 21;foreground=? 52;c;? 52;;? 99;i=1:p=?; 1337;ReportCellSize",
  ),
];
const OTHERS = [
  ...[
    "text",
    "é🌵",
    "\r\n",
    "\x07",
    "\x1b7",
    "\x1b(0",
    "\x1b[2 q",
    "\x1bPq#0~~\x1b\\",
    "\x1b_Ga=T,i=1,q=2;AA\x1b\\",
  ],
  ...csi("m 38;5;208m >4;2m >4n u >1u <u 2S ?1049h ?1004h 22;0t 8;24;80t !p ?25l ?1c"),
  ...osc("0;? 2;why;? 8;;http://a/?q=? 4;1;red 11;#000000 52;c;aGk= 104 133;A"),
];

function filtered(chunks: Uint8Array[]) {
  const filter = createQueryFilter();
  return chunks.map((chunk) => filter.push(chunk));
}
const filteredText = (...chunks: string[]) =>
  filtered(chunks.map(bytesOf)).map((out) => `${Buffer.from(out)}`);

test("drops each query and passes each other sequence", () => {
  expect(QUERIES.filter((query) => filteredText(`a${query}b`)[0] !== "ab")).toEqual([]);
  expect(OTHERS.filter((other) => filteredText(other)[0] !== other)).toEqual([]);
});

test("does so in any order and with any cuts", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...QUERIES, ...OTHERS)), chunkSizes, (items, sizes) => {
      const kept = items.filter((item) => OTHERS.includes(item));
      expect(joined(filtered(chunked(bytesOf(items.join("")), sizes)))).toEqual(bytesOf(kept.join("")));
    }),
    { seed: 4, numRuns: 1000 },
  );
});

test("on unruly output, a terminal answers nothing and is given the same text", () => {
  const terminal = new headless.Terminal({ logLevel: "off" });
  let answers = 0;
  terminal.onData(() => answers++);
  const answersTo = (bytes: Uint8Array) => {
    answers = 0;
    (terminal as any)._core._inputHandler.parse(bytes);
    return answers;
  };
  let asked = 0;
  fc.assert(
    fc.property(unrulyOutput, chunkSizes, (output, sizes) => {
      const bytes = joined([output, bytesOf("z\x18")]);
      const passed = joined(filtered(chunked(bytes, sizes)));
      asked += answersTo(bytes);
      expect(answersTo(passed)).toBe(0);
      expect(createPlainText().push(passed)).toBe(createPlainText().push(bytes));
    }),
    { seed: 5, numRuns: 5000 },
  );
  expect(asked).toBeGreaterThan(1000);
});

test.each([
  ["a control inside a query", "\x1b[6\nn", "\n"],
  ["a sequence that a query aborted", "\x1b[\x1b[cc", "\x1b[\x18c"],
  ["a title that a query ended", "\x1b]0;t\x1b[cx", "\x1b]0;t\x1b\\x"],
  ["a long list that ends in a question", `\x1b]4${";1;red".repeat(1000)};2;?\x07x`, "x"],
])("handles %s", (_name, output, passed) => {
  expect(filteredText(output)).toEqual([passed]);
});

test("holds back no text, and passes a long string as it arrives", () => {
  expect(filteredText("$ \x1b[", "6", "nls")).toEqual(["$ ", "", "ls"]);
  const chunks = [`\x1b]52;c;${"A".repeat(5000)}`, "AAAA", "\x07"];
  expect(filteredText(...chunks)).toEqual(chunks);
  expect(filteredText(`\x1bP+q${"41".repeat(5000)}`, "41", "\x1b\\x")).toEqual(["", "", "x"]);
});
