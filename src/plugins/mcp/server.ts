import { BelayError, canonicalJson, errorMessage, type Logger, type Tool } from "../../kit.ts";
import type { Connection, ConnectOptions } from "./connection.ts";
import type { ServerPlan } from "./settings.ts";
import { type CallTool, contentOf, toolsOf } from "./tools.ts";
import { within } from "./within.ts";

/** The longest that turns wait for a server's list. One that is slower joins a later turn. */
const TURN_WAIT_MS = 10_000;
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 60_000;

export interface Server {
  /** For a turn. Once a server has failed, it is tried again in the background and holds up no turn. */
  tools(): Promise<Tool[]>;
  /** Lists the tools now, and throws if it cannot. */
  load(): Promise<Tool[]>;
  call: CallTool;
  /** Closes when the calls in flight have ended. */
  retire(): void;
}

export interface Surroundings extends Omit<ConnectOptions, "onToolsChanged"> {
  warn: Logger["warn"];
}

/** `call` is what its tools run: a turn may hold them for longer than this server is the one of that name. */
export function createServer(name: string, plan: ServerPlan, around: Surroundings, call: CallTool): Server {
  let connection: Connection | undefined;
  let connecting: Promise<Connection> | undefined;
  let loading: { patience: number; done: Promise<void> } | undefined;
  let known = { listed: "", tools: [] as Tool[] };
  let stale = true;
  let retired = false;
  let failures = 0;
  let retryAt = 0;

  function onToolsChanged(): void {
    stale = true;
  }

  async function connected(): Promise<Connection> {
    if (connection?.usable()) return connection;
    connecting ??= import("./connection.ts")
      .then(({ connect }) => connect(plan, { ...around, onToolsChanged }))
      .then((made) => {
        // A server that has restarted may have other tools.
        if (connection) stale = true;
        connection = made;
        return made;
      })
      .finally(() => {
        connecting = undefined;
      });
    return connecting;
  }

  /** Work that began before the server was retired may have opened a connection since. */
  function tidy(): void {
    if (retired) connection?.retire();
  }

  async function load(): Promise<Tool[]> {
    try {
      const open = await connected();
      stale = false;
      const list = await open.list();
      const listed = canonicalJson(list);
      if (listed !== known.listed) known = { listed, tools: toolsOf(name, list, plan, call) };
      return known.tools;
    } finally {
      tidy();
    }
  }

  async function loadOrWarn(): Promise<void> {
    try {
      await load();
      failures = 0;
    } catch (error) {
      stale = true;
      retryAt = performance.now() + Math.min(FIRST_RETRY_MS * 2 ** failures, LAST_RETRY_MS);
      if (failures++ > 0 || retired || around.signal.aborted) return;
      const reason = plan.redact(errorMessage(error));
      around.warn({ server: name }, `The MCP server ${name} is not available, and will be tried again: ${reason}`);
    } finally {
      loading = undefined;
    }
  }

  return {
    load,

    async tools() {
      if (stale && !loading && performance.now() >= retryAt) {
        loading = { patience: failures ? 0 : performance.now() + TURN_WAIT_MS, done: loadOrWarn() };
      }
      const current = loading;
      const left = (current?.patience ?? 0) - performance.now();
      if (current && left > 0 && !(await within(left, current.done)) && current.patience) {
        current.patience = 0;
        around.warn({ server: name }, `The MCP server ${name} is slow to answer; turns go on without waiting for it`);
      }
      return known.tools;
    },

    async call(tool, args, ctx) {
      const unreached = (why: string) => new Error(`The MCP server ${name} did not take the call: ${why}`);
      const attempt = async () => {
        const open = await connected().catch((error) => Promise.reject(unreached(plan.redact(errorMessage(error)))));
        return open.call(tool, args, ctx).finally(tidy);
      };
      let outcome = await attempt();
      if (outcome.kind === "unsent") outcome = await attempt();
      switch (outcome.kind) {
        case "answered":
          return contentOf(outcome.result, plan.redact);
        case "refused":
          throw new Error(outcome.reason);
        case "unsent":
          throw unreached(outcome.reason);
        case "lost":
          around.warn({ server: name, tool }, `The MCP server ${name} was lost during a call: ${outcome.reason}`);
          throw new BelayError(
            "outcome_unknown",
            `The MCP server ${name} was lost during this call, so the outcome is unknown: it may have happened. ` +
              `Check before you repeat it. (${outcome.reason})`,
          );
      }
    },

    retire() {
      retired = true;
      tidy();
    },
  };
}
