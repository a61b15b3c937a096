import { type Context, canonicalJson, errorMessage, isRecord, type Logger, type Tool } from "../../kit.ts";
import { resourceTool } from "./resources.ts";
import { createServer, type Server } from "./server.ts";
import { resolveServerConfig } from "./server-config.ts";
import { isDisabled } from "./settings.ts";

/** `isPerUser`: the server was not tried, because that needs a user's credentials. */
export type McpProbe =
  { server: string; ok: true; tools: string[]; isPerUser?: true } | { server: string; ok: false; error: string };

/** The servers of one agent. */
export interface ServerPool {
  /** Starts and stops servers to match `entries`. A server whose entry is unchanged keeps running. */
  configure(entries: Record<string, unknown>): void;
  /** The tools of the user of `ctx`. With no `ctx`, those that all users share. */
  tools(ctx?: Context): Promise<Tool[]>;
  probe(): Promise<McpProbe[]>;
  /** Closes the user's own connections, which hold their credentials. */
  disconnect(userId: string): void;
  close(): Promise<void>;
}

/** A configured server, or the error that kept it from starting. */
type PoolEntry = { entry: unknown; server?: Server; error?: string };

/** An entry from code may hold a function, which JSON leaves out. */
function isSameEntry(a: unknown, b: unknown): boolean {
  const headersFunction = (entry: unknown) => isRecord(entry) && typeof entry.headers === "function" && entry.headers;
  return a === b || (headersFunction(a) === headersFunction(b) && canonicalJson(a) === canonicalJson(b));
}

export function createServerPool(folder: string | undefined, warn: Logger["warn"]): ServerPool {
  const servers = new Map<string, PoolEntry>();
  const open = new Set<() => Promise<void>>();
  const closed = new AbortController();

  function serverNamed(name: string): Server {
    const server = servers.get(name)?.server;
    if (!server) throw new Error(`The MCP server ${name} has been removed from tools.json.`);
    return server;
  }

  function createEntry(name: string, entry: unknown): Omit<PoolEntry, "entry"> {
    try {
      const config = resolveServerConfig(name, entry, process.env);
      if (config.ignoredKeys.length) {
        warn({ server: name }, `The MCP server ${name} has keys that are ignored: ${config.ignoredKeys.join(", ")}`);
      }
      const options = { folder, open, warn, signal: closed.signal, current: () => serverNamed(name) };
      return { server: createServer(name, config, options) };
    } catch (error) {
      warn({ server: name }, `The MCP server ${name} is not started: ${errorMessage(error)}`);
      return { error: errorMessage(error) };
    }
  }

  const sortedByName = () => [...servers].sort(([a], [b]) => (a < b ? -1 : 1));

  return {
    configure(entries) {
      const wanted = new Map(Object.entries(entries).filter(([, entry]) => !isDisabled(entry)));
      for (const [name, { entry, server }] of servers) {
        if (wanted.has(name) && isSameEntry(wanted.get(name), entry)) continue;
        server?.retire();
        servers.delete(name);
      }
      for (const [name, entry] of wanted) {
        if (!servers.has(name)) servers.set(name, { entry, ...createEntry(name, entry) });
      }
    },

    async tools(ctx) {
      const offers = await Promise.all(
        sortedByName().map(async ([name, { server }]) => ({ name, ...(await server?.offer(ctx)) })),
      );
      const tools = offers.flatMap((offer) => offer.tools ?? []);
      const withResources = offers.filter(({ name, hasResources }) => hasResources && servers.get(name)?.server);
      if (withResources.length)
        tools.push(
          resourceTool(
            withResources.map(({ name }) => name),
            serverNamed,
          ),
        );
      // The servers "a.b" and "a_b" have one prefix, and two tools of one name would fail the turn.
      return [...new Map(tools.map((tool) => [tool.name, tool])).values()];
    },

    probe: () =>
      Promise.all(
        sortedByName().map(async ([name, { server, error }]): Promise<McpProbe> => {
          if (!server) return { server: name, ok: false, error: error! };
          return server.probe().then(
            (offer): McpProbe => ({
              server: name,
              ok: true,
              tools: offer?.tools.map((tool) => tool.name) ?? [],
              ...(!offer && { isPerUser: true }),
            }),
            (failure) => ({ server: name, ok: false, error: errorMessage(failure) }),
          );
        }),
      ),

    disconnect(userId) {
      for (const { server } of servers.values()) server?.disconnect(userId);
    },

    async close() {
      closed.abort();
      for (const { server } of servers.values()) server?.retire();
      await Promise.all([...open].map((close) => close()));
    },
  };
}
