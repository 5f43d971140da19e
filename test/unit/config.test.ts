import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readConfig } from "../../daemon/config.js";
import { errorMessage, errorReason } from "../../proto/errors.js";
import { ErrorReason } from "../../proto/gen/troupe/v1/errors_pb.js";

const folder = mkdtempSync(join(tmpdir(), "troupe-config-"));
const file = join(folder, "config.toml");
afterAll(() => rmSync(folder, { recursive: true }));

function read(content: string | Buffer) {
  writeFileSync(file, content);
  return readConfig(file);
}

function fault(content: string | Buffer) {
  try {
    return read(content);
  } catch (error) {
    expect(errorReason(error)).toBe(ErrorReason.INVALID_CONFIG);
    return errorMessage(error).replace(file, "FILE");
  }
}

const FULL = `shell = "zsh" # mine
[providers.aider]
command = "~/bin/aider"
args = [
  "--model",
  "añil",
]
clear = "none"
[server]
port = 7000
host = "0.0.0.0"
public_hosts = ["dev.example"]
insecure_http = true
tls_cert = "tls/cert.pem"
tls_key = "/etc/key.pem"
[journal]
session_mb = 2
`;

test("a missing file is the defaults, as an empty one is", () => {
  const defaults = {
    providers: new Map(),
    server: { publicHosts: [], insecureHttp: false },
    journal: { sessionMb: 512, totalMb: 20480, endedDays: 30, ledgerDays: 365 },
  };
  expect(readConfig(join(folder, "none", "config.toml"))).toEqual(defaults);
  expect(read("")).toEqual(defaults);
});

test.each([
  ["clean", FULL],
  ["with a byte-order mark and CRLF", `\ufeff${FULL.replaceAll("\n", "\r\n")}`],
  ["with no final newline", FULL.trimEnd()],
])("every setting is read from a file saved %s", (_, content) => {
  expect(read(content)).toEqual({
    shell: ["zsh"],
    providers: new Map([
      ["aider", { command: join(homedir(), "bin/aider"), args: ["--model", "añil"], clear: "none" }],
    ]),
    server: {
      port: 7000,
      host: "0.0.0.0",
      publicHosts: ["dev.example"],
      insecureHttp: true,
      tlsCert: join(folder, "tls/cert.pem"),
      tlsKey: "/etc/key.pem",
    },
    journal: { sessionMb: 2, totalMb: 20480, endedDays: 30, ledgerDays: 365 },
  });
});

test.each([
  [
    '# shel\n\nshel = "zsh"\n# shel',
    "FILE:3: shel is not a setting. The settings here are shell, providers,",
  ],
  [
    '[providers.a]\nargs = []\n[providers.b]\nargs = "-x"\n[providers.c]\nargs = []',
    "FILE:4: providers.b.args must be a list",
  ],
  ['[providers.a]\nargs = [\n  "args",\n  1,\n]', "FILE:2: providers.a.args must be text in quotes."],
  ['\nproviders = { a = { comand = "x" } }', "FILE:2: providers.a.comand is not a setting."],
  ['[providers.a]\ncommand = ""', "FILE:2: providers.a.command must not be empty."],
  ["[providers.a]\nclear = true", 'FILE:2: providers.a.clear must be "all", "scrollback" or "none".'],
  ['[providers]\na = "aider"', "FILE:2: providers.a must be a table."],
  [
    '\ufeff\r\n[server]\r\nport = "80"\r\n',
    "FILE:3: server.port must be a whole number from 0 to 65535, without quotes.",
  ],
  ["[server]\nport = 1.5", "FILE:2: server.port must be a whole number from 0 to 65535."],
  ['[server]\ntls_cert = "c"', "FILE:2: server.tls_cert needs tls_key too."],
  ["journal.session_mb = 1", "FILE:1: journal.session_mb must be a whole number from 2 to"],
  ["[server]\n[sever]\nport = 1", "FILE:2: sever is not a setting."],
  ["shell = []", "FILE:1: shell must be"],
  ["\nshell = zsh", "FILE:2: Invalid TOML document: invalid value, at column 9."],
  ['shell =\u00a0"zsh"', "at column 8, which holds the character U+00A0."],
  ["\r\nshell = “zsh”", "at column 9, which holds the character U+201C."],
  ['# Mine\rshell = "zsh"\r', "at column 7, which holds the character U+000D."],
  [Buffer.from('\ufeffshell = "zsh"', "utf16le"), "FILE: is not UTF-8."],
])("%j is refused with its place", (content, message) => {
  expect(fault(content)).toContain(message);
});

test("a file that cannot be read is not taken for a missing one", () => {
  expect(() => readConfig(folder)).toThrow(/EISDIR/);
});
