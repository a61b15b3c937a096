import type { Agent, ClientRequest, IncomingMessage, RequestOptions } from "node:http";
import { urlToHttpOptions } from "node:url";
import { ModelError } from "../../core/model.ts";
import { transportFor } from "../../lib/http-request.ts";
import { createProxyAgent } from "../../lib/proxy-agent.ts";

/** Sends a body, and resolves when the response begins. `signal` ends the response too. */
export type Post = (
  body: Buffer[],
  signal: AbortSignal,
  moreHeaders?: Record<string, string>,
) => Promise<IncomingMessage>;

/** One pool for each protocol and proxy, for the whole process. An idle socket does not keep the process alive. */
const pools = new Map<string, Promise<Agent>>();

async function openPool(url: URL, proxy: URL | undefined): Promise<Agent> {
  const options = { keepAlive: true, keepAliveMsecs: 30_000 };
  if (proxy) return createProxyAgent(url, proxy, options);
  return new (transportFor(url).Agent)(options);
}

export async function createPost(url: URL, headers: Record<string, string>, proxy: URL | undefined): Promise<Post> {
  const key = `${url.protocol}${proxy ?? ""}`;
  if (!pools.has(key)) pools.set(key, openPool(url, proxy));
  const agent = await pools.get(key)!;
  const { request } = transportFor(url);
  const { protocol, hostname, port, path, auth } = urlToHttpOptions(url);
  const options: RequestOptions = { protocol, hostname, port, path, auth, method: "POST", headers, agent };

  const send = (body: Buffer[], signal: AbortSignal, own: RequestOptions, mayRepeat: boolean) =>
    new Promise<IncomingMessage>((resolve, reject) => {
      signal.throwIfAborted();
      const outgoing = request(own, (response) => {
        mayRepeat = false;
        resolve(response);
      });
      const abort = () => {
        reject(signal.reason);
        outgoing.destroy();
      };
      signal.addEventListener("abort", abort);
      outgoing.on("close", () => signal.removeEventListener("abort", abort));
      outgoing.on("error", (error: NodeJS.ErrnoException) => {
        // A server may close an idle socket just as it is reused. That is not a failure, so the request is sent again.
        const stale = outgoing.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
        if (stale && mayRepeat && !signal.aborted) resolve(send(body, signal, own, false));
        else reject(connectionError(error, url, proxy));
      });
      write(outgoing, body);
    });
  return (body, signal, moreHeaders) =>
    send(body, signal, moreHeaders ? { ...options, headers: { ...moreHeaders, ...headers } } : options, true);
}

/** The pieces wait for the socket, and then leave in one system call. */
function write(outgoing: ClientRequest, body: Buffer[]): void {
  let length = 0;
  for (const piece of body) length += piece.length;
  outgoing.setHeader("content-length", length);
  for (let index = 0; index < body.length - 1; index++) outgoing.write(body[index]);
  outgoing.end(body.at(-1));
}

function connectionError(error: NodeJS.ErrnoException, url: URL, proxy: URL | undefined): ModelError {
  const route = proxy ? `${url.host} through the proxy ${proxy.host}` : url.host;
  const text = `The connection to ${route} failed: ${error.message.trim() || error.code}.`;
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(error.code ?? "")) {
    return new ModelError("fatal", `${text} To trust a private authority, set NODE_EXTRA_CA_CERTS.`);
  }
  const nobodyThere = error.code === "ECONNREFUSED" || error.code === "ENOTFOUND";
  return new ModelError("transient", nobodyThere ? `${text} Check the address, and that the server is running.` : text);
}
