import { canonicalJson, errorMessage, type Logger, type Tool } from "../../kit.ts";
import { createServer, type Server } from "./server.ts";
import { isDisabled, planOf } from "./settings.ts";

export type McpProbe = { server: string; ok: true; tools: string[] } | { server: string; ok: false; error: string };

/** The servers of one agent. */
export interface Fleet {
  /** Servers whose entry is unchanged keep running. */
  configure(entries: Record<string, unknown>): void;
  tools(): Promise<Tool[]>;
  probe(): Promise<McpProbe[]>;
  close(): Promise<void>;
}

type Member = { written: string; server?: Server; error?: string };

export function createFleet(folder: string | undefined, warn: Logger["warn"]): Fleet {
  const members = new Map<string, Member>();
  const open = new Set<() => Promise<void>>();
  const closed = new AbortController();

  function enlist(name: string, entry: unknown): Omit<Member, "written"> {
    try {
      const around = { folder, open, warn, signal: closed.signal };
      const server = createServer(name, planOf(name, entry, process.env), around, async (...call) => {
        const current = members.get(name)?.server;
        if (!current) throw new Error(`The MCP server ${name} has been removed from tools.json.`);
        return current.call(...call);
      });
      return { server };
    } catch (error) {
      warn({ server: name }, `The MCP server ${name} is not started: ${errorMessage(error)}`);
      return { error: errorMessage(error) };
    }
  }

  const inOrder = () => [...members].sort(([a], [b]) => (a < b ? -1 : 1));

  return {
    configure(entries) {
      const wanted = new Map(Object.entries(entries).filter(([, entry]) => !isDisabled(entry)));
      for (const [name, { written, server }] of members) {
        if (wanted.has(name) && canonicalJson(wanted.get(name)) === written) continue;
        server?.retire();
        members.delete(name);
      }
      for (const [name, entry] of wanted) {
        if (!members.has(name)) members.set(name, { written: canonicalJson(entry), ...enlist(name, entry) });
      }
    },

    async tools() {
      const lists = await Promise.all(inOrder().map(([, { server }]) => server?.tools() ?? []));
      // The servers "a.b" and "a_b" have one prefix, and two tools of one name would fail the turn.
      return [...new Map(lists.flat().map((tool) => [tool.name, tool])).values()];
    },

    probe: () =>
      Promise.all(
        inOrder().map(async ([name, { server, error }]): Promise<McpProbe> => {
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
