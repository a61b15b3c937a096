import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { BelayError, messageOf } from "../core/errors.ts";
import { errorResponse } from "../http/error-formats.ts";
import { HttpError } from "../http/errors.ts";
import { giveWay } from "../lib/give-way.ts";
import { mountedRequest } from "./mounted-request.ts";

/**
 * Longer than a load balancer's usual 60 seconds, so that the server never closes a connection that is being reused.
 */
const KEEP_ALIVE_MS = 75_000;
/** How long finished responses get to reach their clients at shutdown. */
const FLUSH_MS = 2000;

const ADVICE: Record<string, string> = {
  EADDRINUSE: "the port is in use. Stop what holds it, or set server.port",
  EACCES: "this user may not open that port. Set server.port to 1024 or above",
  EADDRNOTAVAIL: "that is not an address of this machine. Set server.host",
  ENOTFOUND: "that name is not known. Set server.host",
};

/** The rest of a refused body is read and dropped. Each chunk gives way, so that it delays nobody else. */
function paceUnreadBody(request: IncomingMessage): void {
  if (request.complete) return;
  request.on("data", () => {
    request.pause();
    giveWay(() => request.resume());
  });
}

export interface Listener {
  url: string;
  close(): Promise<void>;
}

/** A Node request listener that answers with `fetch`. Another app may have stripped a prefix, or parsed the body. */
export function toRequestListener(fetch: (request: Request) => Promise<Response>): RequestListener {
  return getRequestListener((request, { incoming }) => fetch(mountedRequest(request, incoming as IncomingMessage)), {
    // Do not replace the host program's global Request and Response.
    overrideGlobalObjects: false,
    errorHandler: (error) =>
      errorResponse(new HttpError("invalid_input", `The request is not valid: ${messageOf(error)}.`)),
  });
}

export async function listen(
  fetch: (request: Request) => Promise<Response>,
  { host, port }: { host: string; port: number },
): Promise<Listener> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, toRequestListener(fetch));
  try {
    await once(server.listen({ host: host.replace(/^\[|\]$/g, ""), port, backlog: 4096 }), "listening");
  } catch (cause) {
    const why = ADVICE[(cause as NodeJS.ErrnoException).code ?? ""] ?? messageOf(cause);
    throw new BelayError("invalid_config", `The server cannot listen on ${host}:${port}: ${why}.`, { cause });
  }
  const bound = server.address() as AddressInfo;
  const allInterfaces = bound.address === "0.0.0.0" || bound.address === "::";
  const address = bound.family === "IPv6" ? `[${bound.address}]` : bound.address;
  const name = allInterfaces ? "127.0.0.1" : address;

  let openResponses = 0;
  let closing = false;
  function closeConnectionsIfIdle(): void {
    if (closing && !openResponses) server.closeAllConnections();
  }
  server.on("request", (request, response) => {
    openResponses++;
    // Before Node's own listener, which drops the body as fast as it comes.
    response.prependOnceListener("finish", () => paceUnreadBody(request));
    response.once("close", () => {
      openResponses--;
      closeConnectionsIfIdle();
    });
  });

  return {
    url: `http://${name}:${bound.port}`,
    async close() {
      closing = true;
      const closed = once(server.close(), "close");
      const timer = setTimeout(() => server.closeAllConnections(), FLUSH_MS);
      closeConnectionsIfIdle();
      await closed;
      clearTimeout(timer);
    },
  };
}
