import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { createSecureContext } from "node:tls";
import { errorMessage } from "../../proto/errors.js";
import { failure, ok, remark, warning } from "../../proto/findings.js";
import type { Finding } from "../../proto/gen/troupe/v1/doctor_pb.js";
import { isLoopback } from "../access/origins.js";
import type { ServerConfig } from "../config.js";
import { DEFAULT_HOST, FIRST_PORT } from "../rpc/listeners.js";

/** Automatic renewal has had several tries by then. */
const RENEW_MS: number = 14 * 86_400_000;

/** Checks what [server] asks for. A daemon that runs has its port already. */
export async function checkListener(
  config: ServerConfig,
  lastPort: number | undefined,
  running: boolean,
): Promise<Finding[]> {
  const { host = DEFAULT_HOST, tlsCert, tlsKey } = config;
  const findings = running ? [] : [await checkPort(host, config.port, lastPort ?? FIRST_PORT)];
  if (tlsCert && tlsKey) return [...findings, checkCertificate(tlsCert, tlsKey)];
  if (isLoopback(host)) return findings;
  const summary = `on ${host}, without TLS, tokens and terminals cross the network in the clear`;
  const fix = "Under [server], set tls_cert and tls_key, or remove host and forward the port with SSH.";
  return [...findings, (config.insecureHttp ? warning : failure)("tls", summary, fix)];
}

async function checkPort(host: string, asked: number | undefined, preferred: number): Promise<Finding> {
  const port = asked ?? preferred;
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen({ host, port }), "listening");
    return ok("port", port === 0 ? `any free one on ${host}` : `${port} is free on ${host}`);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") {
      return failure("port", errorMessage(error), "Correct host or port under [server].");
    }
    const summary = `${port} is in use on ${host}`;
    const fix = `End the program that "lsof -i :${port}" shows, or set another port under [server].`;
    return asked === undefined
      ? remark("port", `${summary}, so the daemon will take another, which open pages do not follow`, fix)
      : failure("port", summary, fix);
  } finally {
    server.close();
  }
}

function checkCertificate(certFile: string, keyFile: string): Finding {
  try {
    const cert = readFileSync(certFile);
    createSecureContext({ cert, key: readFileSync(keyFile) });
    const { validTo } = new X509Certificate(cert);
    const left = Date.parse(validTo) - Date.now();
    if (left > RENEW_MS) return ok("tls", `${certFile} is valid until ${validTo}`);
    const fix = "Renew it, and restart the daemon.";
    return left > 0
      ? warning("tls", `${certFile} expires on ${validTo}`, fix)
      : failure("tls", `${certFile} expired on ${validTo}`, fix);
  } catch (error) {
    const fix = "Set tls_cert and tls_key under [server] to a PEM certificate and its own key.";
    return failure("tls", `the certificate cannot be used: ${errorMessage(error)}`, fix);
  }
}
