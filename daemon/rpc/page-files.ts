import type { IncomingMessage, ServerResponse } from "node:http";
import sirv from "sirv";
import type { HttpRequest, HttpResponse } from "./http-server.js";

const HEADERS: Readonly<Record<string, string>> = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    // xterm.js writes its theme and cell sizes into style elements.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "worker-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; "),
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

/** A name that changes with the file's content. */
const HASHED: RegExp = /-[A-Z0-9]{8}\.(js|css)$/;

/** Serves the built page. Its files hold no secret, so they need no token. */
export function pageFiles(folder: string): (request: HttpRequest, response: HttpResponse) => void {
  // `dev` looks at the folder on each request, so a new build is served without a restart.
  const serve = sirv(folder, {
    dev: true,
    etag: true,
    gzip: true,
    setHeaders: (response, path) =>
      response.setHeader("cache-control", HASHED.test(path) ? "max-age=31536000, immutable" : "no-cache"),
  });
  return (request, response) => {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    serve(request as IncomingMessage, response as ServerResponse, () => {
      response.statusCode = 404;
      response.end("Not found\n");
    });
  };
}
