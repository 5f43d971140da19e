import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { program } from "./programs.js";

/** Writes a self-signed certificate for loopback, good for two days, and its key. Returns their paths. */
export function makeCertificate(folder: string) {
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost".split(" ");
  const names = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"];
  execFileSync(program("openssl"), [...request, ...names, "-keyout", key, "-out", cert], { stdio: "ignore" });
  return { cert, key };
}
