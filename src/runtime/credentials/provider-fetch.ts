import type { IncomingMessage } from "node:http";
import { proxyAgentFor } from "../../lib/proxy-agent.ts";

export const PROVIDER_TIMEOUT_MS = 15_000;
const MAX_RESPONSE_BYTES = 1_000_000;

/** A `fetch` for a provider's small answers. Unlike Node's own, it uses the proxy. It follows no redirect. */
export async function providerFetch(input: string | URL, init: RequestInit = {}): Promise<Response> {
  const url = new URL(input);
  const transport = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
  const options = {
    method: init.method,
    headers: { "user-agent": "belay", ...Object.fromEntries(new Headers(init.headers)) },
    // Sockets are not reused: on a stale one, a refresh that was never sent would look like one that was lost.
    agent: (await proxyAgentFor(url)) ?? false,
    signal: AbortSignal.timeout(PROVIDER_TIMEOUT_MS),
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = transport.request(url, options, resolve);
    request.on("error", reject).end(init.body?.toString());
  });
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response) {
    bytes += chunk.length;
    if (bytes > MAX_RESPONSE_BYTES) throw new Error(`${url.origin} sent more than ${MAX_RESPONSE_BYTES} bytes`);
    chunks.push(chunk);
  }
  const headers = Object.entries(response.headers).map(([name, value]): [string, string] => [name, String(value)]);
  return new Response(bytes ? Buffer.concat(chunks) : null, { status: response.statusCode, headers });
}
