import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { CHECKOUT } from "./examples.js";

/** Listens on a loopback port until the test ends, or until it is closed. */
export async function holdPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return { port: (server.address() as AddressInfo).port, close: () => once(server.close(), "close") };
}

export async function freePort() {
  const { port, close } = await holdPort();
  await close();
  return port;
}

/** Runs a program until the test ends, and waits until it listens on a loopback port. */
export async function startServer(port: number, [file, ...args]: string[], options: SpawnOptions = {}) {
  const child = spawn(file!, args, { stdio: ["ignore", "ignore", "pipe"], ...options });
  const exited = once(child, "exit");
  let errors = "";
  child.stderr?.on("data", (text) => (errors += text));
  const stop = async () => {
    child.kill();
    await exited;
  };
  onTestFinished(stop);
  const settled = () =>
    new Promise((resolve) => {
      const probe = connect(port, "127.0.0.1", () => resolve(Boolean(probe.destroy())));
      probe.on("error", () => resolve(child.exitCode !== null));
    });
  await expect.poll(settled).toBe(true);
  expect(child.exitCode, errors).toBeNull();
  return { stop };
}

/** The code block of docs/access.md that holds `marker`, with each key of `changes` replaced. */
export function recipe(marker: string, changes: Record<string, string | number>) {
  const blocks = readFileSync(join(CHECKOUT, "docs/access.md"), "utf8").matchAll(/^```\w+\n(.*?)^```$/gms);
  let text = [...blocks].find(([, code]) => code!.includes(marker))![1]!;
  for (const [from, to] of Object.entries(changes)) {
    expect(text).toContain(from);
    text = text.replaceAll(from, String(to));
  }
  return text;
}
