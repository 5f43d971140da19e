// Fails when an upgrade of xterm.js moves something that xterm-internals.ts relies on.

import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import xterm from "@xterm/headless";
import { expect, test } from "vitest";
import { terminalOptions } from "../../daemon/terminal/emulator.js";
import * as internals from "../../daemon/terminal/xterm-internals.js";

const FOLDER = new URL("../../daemon/terminal/", import.meta.url);
const source = readFileSync(new URL("xterm-internals.ts", FOLDER), "utf8");
const privateNames = (text: string) => [...new Set(text.match(/(?<=\.)_[a-z]\w+/gi))];
const bundle = (path: string) => readFileSync(createRequire(import.meta.url).resolve(path), "utf8");

test("no other file of the terminal core names a private member", () => {
  const others = readdirSync(FOLDER).filter((name) => name !== "xterm-internals.ts");
  expect(others.flatMap((name) => privateNames(readFileSync(new URL(name, FOLDER), "utf8")))).toEqual([]);
});

test.each([
  ["@xterm/xterm/lib/xterm.mjs", []],
  ["@xterm/headless", ["_syncTextArea", "_viewport", "_latestYDisp"]],
])("%s has every private name", (path, absent) => {
  const code = bundle(path);
  expect(privateNames(source).filter((name) => !new RegExp(`\\.${name}\\b`).test(code))).toEqual(absent);
});

test("every member that the interfaces declare exists", () => {
  const core = internals.openCore(new xterm.Terminal(terminalOptions(10, 3)));
  const { handler, parser, buffers } = core;
  const samples = {
    Extended: handler.getAttrData().extended,
    Attributes: handler.getAttrData(),
    Line: buffers.normal.lines.get(0),
    Lines: buffers.normal.lines,
    Buffer: buffers.normal,
    Buffers: buffers,
    Screen: core.screen,
    Params: core.collected().params,
    Parser: parser,
    OscParser: core.osc,
    DcsParser: core.dcs,
    Handler: handler,
    Service: core.service,
    Links: core.links,
  };
  for (const [name, sample] of Object.entries(samples)) {
    const body = new RegExp(`interface ${name} [^]*?\n}`).exec(source)![0];
    const members = body.match(/(?<=^ {2})\w+(?=[(:])/gm)!;
    expect(
      members.filter((member) => !(member in sample)),
      name,
    ).toEqual([]);
  }
});

test("cells are laid out as the constants say", () => {
  const core = internals.openCore(new xterm.Terminal(terminalOptions(4, 1)));
  core.handler.parse("漢\x1b[4:3me\u0301");
  const line = core.buffers.normal.lines.get(0);
  const { CELL_WORDS, COMBINED, EMPTY, HAS_EXTENDED, WIDTH_SHIFT } = internals;
  const words = [...internals.wordsOf(line)];
  expect(words.filter((_, i) => i % CELL_WORDS === 0)).toEqual([
    0x6f22 | (2 << WIDTH_SHIFT),
    0,
    COMBINED | EMPTY,
    EMPTY,
  ]);
  expect(words[2 * CELL_WORDS + 2]).toBe(HAS_EXTENDED);
  expect(internals.combinedOf(line)[2]).toBe("e\u0301");
  expect(internals.underlineOf(internals.extendedOf(line)[2]!)).toBe(3);
});
