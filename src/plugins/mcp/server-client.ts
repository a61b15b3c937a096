import { errorMessage, type Tool } from "../../kit.ts";
import type { CallContext, CallOutcome } from "./calls.ts";
import type { Connection, ConnectOptions, Listing, ServerRequest } from "./connection.ts";
import type { ServerConfig } from "./server-config.ts";
import { settlesWithin } from "./settles-within.ts";

/** How long turns wait for a server's tools. If it is slower, a later turn gets them. */
const TURN_WAIT_MS = 10_000;
const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 60_000;

/** What a server offers to one user. */
export interface Offer {
  tools: Tool[];
  hasResources?: boolean;
  /** Set if the server would not list its tools without a valid token. */
  unauthorized?: { challenge: string | undefined };
}

/** A connection with one set of headers, which is opened on first use and again after a failure, and its tool list. */
export interface ServerClient {
  /** For a turn. After a failure, the server is retried in the background and turns do not wait for it. */
  offer(): Promise<Offer>;
  /** Lists the tools now, and throws if it cannot. */
  load(): Promise<Offer>;
  send(request: ServerRequest, ctx: CallContext): Promise<CallOutcome>;
  /** Closes when the calls in flight have ended. */
  retire(): void;
}

export interface ServerClientOptions extends Omit<ConnectOptions, "onToolsChanged"> {
  toOffer(listing: Listing): Offer;
  /** `problem` goes on from "The MCP server x". */
  warn(problem: string): void;
}

const unauthorizedOf = (error: unknown) => (error as Pick<Offer, "unauthorized">).unauthorized;

export function createServerClient(config: ServerConfig, options: ServerClientOptions): ServerClient {
  let connection: Connection | undefined;
  let connecting: Promise<Connection> | undefined;
  let loading: { waitUntil: number; done: Promise<void> } | undefined;
  let offer: Offer = { tools: [] };
  let staleAt = 0;
  let retired = false;
  let users = 0;
  let failures = 0;
  let retryAt = 0;

  function onToolsChanged(): void {
    staleAt = 0;
  }

  async function getConnection(): Promise<Connection> {
    if (connection?.usable()) return connection;
    connecting ??= import("./connection.ts")
      .then(({ connect }) => connect(config, { ...options, onToolsChanged }))
      .then((opened) => {
        // A server that has restarted may have other tools.
        if (connection) onToolsChanged();
        connection = opened;
        return opened;
      })
      .finally(() => {
        connecting = undefined;
      });
    return connecting;
  }

  function closeIfRetired(): void {
    if (retired && users === 0) connection?.retire();
  }

  /** Keeps the connection open during `work`, even if the client is retired meanwhile. */
  async function withConnection<T>(work: (open: Connection) => Promise<T>): Promise<T> {
    users++;
    try {
      return await work(await getConnection());
    } finally {
      users--;
      closeIfRetired();
    }
  }

  const load = () =>
    withConnection(async (open) => {
      // Set first, so that a change which is reported during the listing is not lost.
      staleAt = Infinity;
      const listing = await open.list();
      staleAt = Math.min(staleAt, performance.now() + listing.lifeMs);
      offer = options.toOffer(listing);
      return offer;
    });

  async function loadOrWarn(): Promise<void> {
    try {
      await load();
      failures = 0;
    } catch (error) {
      staleAt = 0;
      retryAt = performance.now() + Math.min(FIRST_RETRY_MS * 2 ** failures, MAX_RETRY_MS);
      failures++;
      const unauthorized = config.auth.oauth ? unauthorizedOf(error) : undefined;
      if (unauthorized) offer = { tools: [], unauthorized };
      if (unauthorized || failures > 1 || retired || options.signal.aborted) return;
      options.warn(`is not available, and will be tried again: ${config.redact(errorMessage(error))}`);
    } finally {
      loading = undefined;
    }
  }

  function sendOnce(request: ServerRequest, ctx: CallContext): Promise<CallOutcome> {
    // Unless the call is aborted, only connecting can fail here.
    return withConnection((open) => open.send(request, ctx)).catch((error): CallOutcome => {
      ctx.signal.throwIfAborted();
      const reason = config.redact(errorMessage(error));
      const unauthorized = unauthorizedOf(error);
      if (unauthorized) return { kind: "unauthorized", reason, ...unauthorized };
      return { kind: "unsent", reason };
    });
  }

  return {
    load,

    async offer() {
      if (!loading && performance.now() >= Math.max(staleAt, retryAt)) {
        loading = { waitUntil: failures ? 0 : performance.now() + TURN_WAIT_MS, done: loadOrWarn() };
      }
      const current = loading;
      if (!current) return offer;
      const remainingMs = current.waitUntil - performance.now();
      const timedOut = remainingMs > 0 && !(await settlesWithin(remainingMs, current.done));
      // Several turns may time out together. Only the first one warns.
      if (timedOut && current.waitUntil) {
        current.waitUntil = 0;
        options.warn("is slow to answer; turns go on without waiting for it");
      }
      return offer;
    },

    async send(request, ctx) {
      const wasConnected = connection?.usable();
      const outcome = await sendOnce(request, ctx);
      return outcome.kind === "unsent" && wasConnected ? sendOnce(request, ctx) : outcome;
    },

    retire() {
      retired = true;
      closeIfRetired();
    },
  };
}
