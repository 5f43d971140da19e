/** A daemon on the far side of a slow tunnel still answers within this. */
const TIMEOUT_MS: number = 10_000;

/** Makes a unary call in Connect's JSON, for what cannot wait for the socket. */
export function post(method: string, credential: string, request: object = {}): Promise<Response> {
  return fetch(`/${method}`, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      authorization: `Bearer ${encodeURIComponent(credential)}`,
    },
    body: JSON.stringify(request),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
}
