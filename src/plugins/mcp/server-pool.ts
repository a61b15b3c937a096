import { canonicalJson, errorMessage, type Logger, type Tool } from "../../kit.ts";
import { createServer, type Server } from "./server.ts";
import { isDisabled, resolveServerConfig } from "./settings.ts";

export type McpProbe = { server: string; ok: true; tools: string[] } | { server: string; ok: false; error: string };

/** The servers of one agent. */
export interface ServerPool {
  /** Starts and stops servers to match `entries`. A server whose entry is unchanged keeps running. */
  configure(entries: Record<string, unknown>): void;
  tools(): Promise<Tool[]>;
  probe(): Promise<McpProbe[]>;
  close(): Promise<void>;
}

/** A configured server, or the error that kept it from starting. `entryJson` shows when its entry has changed. */
type PoolEntry = { entryJson: string; server?: Server; error?: string };

export function createServerPool(folder: string | undefined, warn: Logger["warn"]): ServerPool {
  const servers = new Map<string, PoolEntry>();
  const open = new Set<() => Promise<void>>();
  const closed = new AbortController();

  function createEntry(name: string, entry: unknown): Omit<PoolEntry, "entryJson"> {
    try {
      const options = { folder, open, warn, signal: closed.signal };
      const server = createServer(name, resolveServerConfig(name, entry, process.env), options, async (...call) => {
        const current = servers.get(name)?.server;
        if (!current) throw new Error(`The MCP server ${name} has been removed from tools.json.`);
        return current.call(...call);
      });
      return { server };
    } catch (error) {
      warn({ server: name }, `The MCP server ${name} is not started: ${errorMessage(error)}`);
      return { error: errorMessage(error) };
    }
  }

  const sortedByName = () => [...servers].sort(([a], [b]) => (a < b ? -1 : 1));

  return {
    configure(entries) {
      const wanted = new Map(Object.entries(entries).filter(([, entry]) => !isDisabled(entry)));
      for (const [name, { entryJson, server }] of servers) {
        if (wanted.has(name) && canonicalJson(wanted.get(name)) === entryJson) continue;
        server?.retire();
        servers.delete(name);
      }
      for (const [name, entry] of wanted) {
        if (!servers.has(name)) servers.set(name, { entryJson: canonicalJson(entry), ...createEntry(name, entry) });
      }
    },

    async tools() {
      const lists = await Promise.all(sortedByName().map(([, { server }]) => server?.tools() ?? []));
      // The servers "a.b" and "a_b" have one prefix, and two tools of one name would fail the turn.
      return [...new Map(lists.flat().map((tool) => [tool.name, tool])).values()];
    },

    probe: () =>
      Promise.all(
        sortedByName().map(async ([name, { server, error }]): Promise<McpProbe> => {
          if (!server) return { server: name, ok: false, error: error! };
          return server.load().then(
            (tools) => ({ server: name, ok: true, tools: tools.map((tool) => tool.name) }),
            (failure) => ({ server: name, ok: false, error: errorMessage(failure) }),
          );
        }),
      ),

    async close() {
      closed.abort();
      await Promise.all([...open].map((close) => close()));
    },
  };
}
