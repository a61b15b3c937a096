import { setMaxListeners } from "node:events";
import type { RequestListener } from "node:http";
import { isBelayAgent } from "../core/agent.ts";
import { BelayError } from "../core/errors.ts";
import { fields, filledText, MAX_DELAY_MS, refuse, whole } from "../lib/check.ts";
import { createProtocols } from "../protocols/index.ts";
import { createApp } from "./app.ts";
import { createAuthenticator } from "./auth.ts";
import { checkStoresCountBytes, createByteLimit } from "./byte-limit.ts";
import { startChannels } from "./channel-route.ts";
import { createTenantUsers } from "./identity/tenant-users.ts";
import { type Listener, listen, toRequestListener } from "./listen.ts";
import { createLogger, turnLogger } from "./logger.ts";
import { createMetrics } from "./metrics.ts";
import { createMiddleware } from "./middleware.ts";
import type { ServerOptions } from "./options.ts";
import { isLoopback } from "./origins.ts";
import { createRequestTracker } from "./request-tracker.ts";
import { readSettings } from "./settings.ts";
import { timeEvents } from "./timings.ts";
import { createTurnLimit } from "./turn-limit.ts";

export {
  type ChannelAdapter,
  type ChannelChat,
  ChannelError,
  type ChannelHost,
  type ChannelKind,
  type ChannelMessage,
  defineChannel,
} from "../channels/define.ts";
export type { ApiKey, AuthSettings, JwtSettings, Limits, ServerOptions, ServerSettings } from "./options.ts";

export interface Server extends AsyncDisposable {
  /**
   * Answers one request, for mounting the server in another app. Paths start at `/`, so strip your prefix first.
   *
   * @example
   * app.mount("/belay", server.fetch); // Hono
   */
  fetch(request: Request): Promise<Response>;
  /**
   * A Node request listener, for Express, Fastify or `http.createServer`. It also works behind `express.json()`.
   *
   * @example
   * app.use("/belay", server.listener); // Express
   */
  listener: RequestListener;
  /**
   * Starts listening. Port 0 picks a free port. Without `auth`, the host must be a loopback address.
   *
   * @example
   * const { url } = await server.listen({ port: 4100, host: "127.0.0.1" });
   */
  listen(address?: { port?: number; host?: string }): Promise<{ url: string }>;
  /**
   * Refuses new requests, ends event streams and waits, stops the channels, and gives other requests `drainMs` to finish.
   * It does not close the agents: close them afterwards. Safe to call again.
   *
   * @example
   * await server.close();
   * await agent.close();
   */
  close(options?: { drainMs?: number }): Promise<void>;
}

/** How long the protocols have to tell their clients that the server is going. */
const SHUTDOWN_NOTICE_MS = 1000;

const checkAddress = fields({ port: whole(0, 65535), host: filledText });
const checkClose = fields({ drainMs: whole(0, MAX_DELAY_MS) });

/**
 * Creates an HTTP server for agents: the session API, chat completions, AG-UI, A2A, MCP, channels and the console.
 * Rejects with one `invalid_config` error that lists every wrong or unknown option.
 *
 * @example
 * const server = await createServer({ agents: [agent], auth: { apiKeys: [{ key, user: "ana" }] } });
 * const { url } = await server.listen({ port: 4100 });
 */
export async function createServer(options: ServerOptions): Promise<Server> {
  const settings = readSettings(options);
  const agents = [...options.agents];
  const ownAgents = agents.filter(isBelayAgent);
  checkStoresCountBytes(ownAgents, options.server?.limits ?? options.limits);
  const authenticated = options.auth !== undefined;
  const logger = options.logger ?? (await createLogger({ level: "warn" }));
  const authenticate = await createAuthenticator(options.auth, settings);
  const tenantUsers = createTenantUsers(ownAgents, options.auth?.apiKeys);
  const byteLimit = createByteLimit(ownAgents, settings.limits);
  const channels = await startChannels(options.channels, { agents, logger, settings, byteLimit });
  const tracker = createRequestTracker();
  const timings = new Map(ownAgents.map((agent) => [agent, timeEvents(agent)]));
  const metrics = settings.metrics ? await createMetrics(timings, () => tracker.open) : undefined;
  const turnLimit = createTurnLimit(ownAgents, settings.limits.queuedTurns);
  for (const [{ name }, timing] of timings) timing.listen(turnLogger(name, logger, { text: settings.logText }));
  const drained = new AbortController();
  setMaxListeners(0, drained.signal);
  const protocols = createProtocols({
    agents,
    signal: drained.signal,
    authenticated,
    logger,
    heartbeatMs: settings.heartbeatMs,
    bodyLimits: settings,
  });
  const withMiddleware = createMiddleware({
    settings,
    authenticated,
    authenticate,
    tenantUsers,
    tracker,
    metrics,
    logger,
  });
  const app = createApp({
    agents,
    settings,
    authenticated,
    withMiddleware,
    tracker,
    turnLimit,
    byteLimit,
    protocols,
    metrics,
    channels,
  });

  const fetch = async (request: Request) => app.fetch(request);
  const listeners: Promise<Listener>[] = [];
  let closed: Promise<void> | undefined;

  async function shutDown(drainMs: number): Promise<void> {
    await Promise.all([tracker.drain(drainMs), channels?.stop(drainMs)]);
    drained.abort();
    await tracker.drain(SHUTDOWN_NOTICE_MS);
    tracker.abortAll();
    await Promise.allSettled(listeners.map(async (listener) => (await listener).close()));
    for (const part of [turnLimit, metrics, ...timings.values()]) part?.stop();
  }

  async function close(how: { drainMs?: number } = {}): Promise<void> {
    refuse("invalid_config", "The options of close() are wrong", checkClose(how, []));
    closed ??= shutDown(how.drainMs ?? settings.drainMs);
    return closed;
  }

  return {
    fetch,
    listener: toRequestListener(fetch),
    async listen(address = {}) {
      refuse("invalid_config", "The options of listen() are wrong", checkAddress(address, ["address"]));
      if (closed) throw new BelayError("closed", "The server is closed. Create another.");
      const { host = settings.host, port = settings.port } = address;
      if (!authenticated && !isLoopback(host)) {
        const message = `With no auth the server listens only on loopback, not on ${host}. Set auth.apiKeys or auth.jwt.`;
        throw new BelayError("invalid_config", message);
      }
      const listener = listen(fetch, { host, port });
      listeners.push(listener);
      return { url: (await listener).url };
    },
    close,
    [Symbol.asyncDispose]: () => close(),
  };
}
