import { createInterface } from "node:readline";
import { Readable } from "node:stream";

/** The one user's key. Both servers run with authentication, as they would in production. */
export const KEY = "bench-key";

async function request(url, init) {
  const response = await fetch(url, init);
  if (response.ok) return response;
  throw Object.assign(new Error(`${url} gave ${response.status}: ${await response.text()}`), {
    status: response.status,
  });
}

export async function post(url, headers, body) {
  const init = { method: "POST", headers: { ...headers, "content-type": "application/json" } };
  return (await request(url, { ...init, body: JSON.stringify(body) })).json();
}

/** The lines of a streamed response that are not empty. Leaving the loop closes the connection. */
export async function* linesOf(url, headers) {
  const input = Readable.fromWeb((await request(url, { headers })).body);
  try {
    for await (const line of createInterface({ input })) if (line) yield line;
  } finally {
    input.on("error", () => {}).destroy();
  }
}
