import { BelayError, canonicalJson, errorMessage, type Logger, type Tool } from "../../kit.ts";
import type { Connection, ConnectOptions } from "./connection.ts";
import type { ServerConfig } from "./settings.ts";
import { settlesWithin } from "./settles-within.ts";
import { type CallTool, toContent, toTools } from "./tools.ts";

/** How long turns wait for a server's tools. If it is slower, a later turn gets them. */
const TURN_WAIT_MS = 10_000;
const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 60_000;

export interface Server {
  /** The tools for a turn. After a failure, the server is retried in the background and turns do not wait for it. */
  tools(): Promise<Tool[]>;
  /** Lists the tools now, and throws if it cannot. */
  load(): Promise<Tool[]>;
  call: CallTool;
  /** Closes when the calls in flight have ended. */
  retire(): void;
}

export interface ServerOptions extends Omit<ConnectOptions, "onToolsChanged"> {
  warn: Logger["warn"];
}

/**
 * One MCP server, which connects on first use. Its tools run `call`, not the server's own method, because the server
 * may be replaced while a turn still holds them.
 */
export function createServer(name: string, config: ServerConfig, options: ServerOptions, call: CallTool): Server {
  let connection: Connection | undefined;
  let connecting: Promise<Connection> | undefined;
  let loading: { waitUntil: number; done: Promise<void> } | undefined;
  let cached = { listJson: "", tools: [] as Tool[] };
  let stale = true;
  let retired = false;
  let failures = 0;
  let retryAt = 0;

  function onToolsChanged(): void {
    stale = true;
  }

  async function getConnection(): Promise<Connection> {
    if (connection?.usable()) return connection;
    connecting ??= import("./connection.ts")
      .then(({ connect }) => connect(config, { ...options, onToolsChanged }))
      .then((opened) => {
        // A server that has restarted may have other tools.
        if (connection) stale = true;
        connection = opened;
        return opened;
      })
      .finally(() => {
        connecting = undefined;
      });
    return connecting;
  }

  /** Call this after any work: it may have opened a connection after the server was retired. */
  function closeIfRetired(): void {
    if (retired) connection?.retire();
  }

  async function load(): Promise<Tool[]> {
    try {
      const open = await getConnection();
      stale = false;
      const list = await open.list();
      const listJson = canonicalJson(list);
      if (listJson !== cached.listJson) cached = { listJson, tools: toTools(name, list, config, call) };
      return cached.tools;
    } finally {
      closeIfRetired();
    }
  }

  async function loadOrWarn(): Promise<void> {
    try {
      await load();
      failures = 0;
    } catch (error) {
      stale = true;
      retryAt = performance.now() + Math.min(FIRST_RETRY_MS * 2 ** failures, MAX_RETRY_MS);
      failures++;
      if (failures > 1 || retired || options.signal.aborted) return;
      const reason = config.redact(errorMessage(error));
      options.warn({ server: name }, `The MCP server ${name} is not available, and will be tried again: ${reason}`);
    } finally {
      loading = undefined;
    }
  }

  return {
    load,

    async tools() {
      if (stale && !loading && performance.now() >= retryAt) {
        loading = { waitUntil: failures ? 0 : performance.now() + TURN_WAIT_MS, done: loadOrWarn() };
      }
      const current = loading;
      if (!current) return cached.tools;
      const remainingMs = current.waitUntil - performance.now();
      const timedOut = remainingMs > 0 && !(await settlesWithin(remainingMs, current.done));
      // Several turns may time out together. Only the first one warns.
      if (timedOut && current.waitUntil) {
        current.waitUntil = 0;
        options.warn({ server: name }, `The MCP server ${name} is slow to answer; turns go on without waiting for it`);
      }
      return cached.tools;
    },

    async call(tool, args, ctx) {
      const notRunError = (why: string) => new Error(`The MCP server ${name} did not take the call: ${why}`);
      const attempt = async () => {
        const open = await getConnection().catch((error) =>
          Promise.reject(notRunError(config.redact(errorMessage(error)))),
        );
        return open.call(tool, args, ctx).finally(closeIfRetired);
      };
      let outcome = await attempt();
      if (outcome.kind === "unsent") outcome = await attempt();
      switch (outcome.kind) {
        case "answered":
          return toContent(outcome.result, config.redact);
        case "refused":
          throw new Error(outcome.reason);
        case "unsent":
          throw notRunError(outcome.reason);
        case "lost":
          options.warn({ server: name, tool }, `The MCP server ${name} was lost during a call: ${outcome.reason}`);
          throw new BelayError(
            "outcome_unknown",
            `The MCP server ${name} was lost during this call, so the outcome is unknown: it may have happened. ` +
              `Check before you repeat it. (${outcome.reason})`,
          );
      }
    },

    retire() {
      retired = true;
      closeIfRetired();
    },
  };
}
