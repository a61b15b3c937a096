import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  ErrorCode,
  McpError,
  ResultSchema,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { errorMessage, headAndTail, MAX_DELAY_MS, type ToolContext } from "../../kit.ts";
import type { Endpoint, ServerPlan } from "./settings.ts";
import { within } from "./within.ts";

// Loaded only when there is a server, since the SDK is slow to import. Results are checked loosely: the SDK's own
// `listTools` refuses a whole page for one bad tool.

const MAX_PAGES = 1000;
const MAX_TOOLS = 5000;
/** Servers answer an unknown session with either status. */
const NOT_TAKEN: unknown[] = [400, 404, "ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"];

export type Outcome =
  | { kind: "answered"; result: Record<string, unknown> }
  /** The server answered with an error. */
  | { kind: "refused"; reason: string }
  /** The call was not taken, as when the server has forgotten the session. */
  | { kind: "unsent"; reason: string }
  | { kind: "lost"; reason: string };

export interface Connection {
  /** False once it has failed or been closed. */
  usable(): boolean;
  list(): Promise<unknown[]>;
  call(tool: string, args: unknown, ctx: Pick<ToolContext, "signal" | "progress">): Promise<Outcome>;
  /** Closes when the calls in flight have ended. */
  retire(): void;
}

export interface ConnectOptions {
  /** Where a program starts. */
  folder: string | undefined;
  /** Every open connection keeps its `close` here. */
  open: Set<() => Promise<void>>;
  /** No connection is made once this is aborted. */
  signal: AbortSignal;
  onToolsChanged(): void;
}

type Wire = Transport & { lastWords?(): string; terminateSession?(): Promise<void> };

const statusOf = (error: unknown) => (error as { code?: unknown } | undefined)?.code;

export async function connect(plan: ServerPlan, options: ConnectOptions): Promise<Connection> {
  const { endpoint } = plan;
  try {
    return await connectTo(endpoint, plan, options);
  } catch (error) {
    const status = statusOf((error as Error).cause);
    if (endpoint.kind !== "either" || (status !== 400 && status !== 404 && status !== 405)) throw error;
    return connectTo({ ...endpoint, kind: "sse" }, plan, options).catch(() => Promise.reject(error));
  }
}

async function wireTo(endpoint: Endpoint, folder: string | undefined): Promise<Wire> {
  if (endpoint.kind === "stdio") return (await import("./stdio.ts")).stdioTransport(endpoint, folder);
  const fetch = (await import("./http.ts")).serverFetch({
    broke(body) {
      const { id } = JSON.parse(body);
      const error = { code: ErrorCode.ConnectionClosed, message: "Connection closed" };
      // Later, so that an answer which did arrive is read first.
      if (id !== undefined) setImmediate(() => wire.onmessage?.({ jsonrpc: "2.0", id, error }));
    },
    ended() {
      // With SSE the stream is the session.
      if (endpoint.kind === "sse") void wire.close();
    },
  });
  const Remote =
    endpoint.kind === "sse"
      ? (await import("@modelcontextprotocol/sdk/client/sse.js")).SSEClientTransport
      : (await import("@modelcontextprotocol/sdk/client/streamableHttp.js")).StreamableHTTPClientTransport;
  const wire: Wire = new Remote(endpoint.url, { fetch, requestInit: { headers: endpoint.headers } });
  return wire;
}

async function connectTo(endpoint: Endpoint, plan: ServerPlan, options: ConnectOptions): Promise<Connection> {
  const wire = await wireTo(endpoint, options.folder);
  options.signal.throwIfAborted();
  const client = new Client({ name: "belay", version: "1" });
  client.setNotificationHandler(ToolListChangedNotificationSchema, options.onToolsChanged);
  let usable = true;
  let calls = 0;
  let closing: Promise<void> | undefined;

  function close(): Promise<void> {
    usable = false;
    closing ??= (async () => {
      if (wire.terminateSession) await within(500, wire.terminateSession());
      await wire.close().catch(() => {});
      options.open.delete(close);
    })();
    return closing;
  }
  function retire(): void {
    usable = false;
    if (calls === 0) void close();
  }
  options.open.add(close);
  const gone = new Promise<never>((_, reject) => {
    client.onclose = () => {
      usable = false;
      options.open.delete(close);
      // Later: the SDK closes before it throws the error that says why.
      setImmediate(reject, new Error("the connection closed"));
    };
  });
  gone.catch(() => {});

  function explain(error: unknown): string {
    const status = statusOf(error);
    const http = typeof status === "number" && status >= 300 && !(error instanceof McpError) ? `HTTP ${status}: ` : "";
    const plain = typeof status === "string" && errorMessage(error) === "AggregateError" ? status : errorMessage(error);
    const words = (!usable && wire.lastWords?.()) || http + plain;
    return headAndTail(plan.redact(words), 1000, " … ");
  }

  /** Gives up the connection if `work` fails or is not done in the time allowed for starting. */
  async function promptly<T>(work: Promise<T>): Promise<T> {
    const raced = Promise.race([work, gone]);
    try {
      if (await within(plan.startMs, raced)) return await raced;
      throw new Error(`it did not answer within ${plan.startMs / 1000} s; initializationTimeout allows more`);
    } catch (cause) {
      const error = new Error(explain(cause), { cause });
      retire();
      throw error;
    }
  }

  async function allPages(): Promise<unknown[]> {
    const tools: unknown[] = [];
    const cursors = new Set<string>();
    for (let cursor: string | undefined; cursors.size < MAX_PAGES && tools.length < MAX_TOOLS; ) {
      const params = cursor === undefined ? {} : { cursor };
      const page = await client.request({ method: "tools/list", params }, ResultSchema, {
        timeout: plan.startMs + 1000,
      });
      if (Array.isArray(page.tools)) tools.push(...page.tools.slice(0, MAX_TOOLS - tools.length));
      if (typeof page.nextCursor !== "string" || !page.nextCursor || cursors.has(page.nextCursor)) break;
      cursor = page.nextCursor;
      cursors.add(cursor);
    }
    return tools;
  }

  function failure(error: unknown): Outcome {
    const status = statusOf(error);
    const reason = explain(error);
    // Servers use the SDK's code for a closed connection for errors of their own, too.
    if (error instanceof McpError && !error.message.endsWith("Connection closed")) return { kind: "refused", reason };
    if (NOT_TAKEN.includes(status)) {
      usable = false;
      return { kind: "unsent", reason };
    }
    if (typeof status === "number" && status > 400 && status < 500) return { kind: "refused", reason };
    usable = false;
    return { kind: "lost", reason };
  }

  await promptly(client.connect(wire, { timeout: Math.min(plan.startMs + 1000, MAX_DELAY_MS) }));
  return {
    usable: () => usable,
    retire,
    list: () =>
      promptly(
        allPages().catch((error) => (statusOf(error) === ErrorCode.MethodNotFound ? [] : Promise.reject(error))),
      ),
    async call(name, args, ctx) {
      ctx.signal.throwIfAborted();
      // The SDK never lets go of a signal, and would cancel a call that had long ended.
      const stop = new AbortController();
      const cancel = () => stop.abort("The caller stopped waiting.");
      ctx.signal.addEventListener("abort", cancel);
      calls++;
      try {
        const request = { method: "tools/call", params: { name, arguments: args } };
        const result = await client.request(request, ResultSchema, {
          signal: stop.signal,
          timeout: MAX_DELAY_MS,
          onprogress: ({ progress, total, message }) =>
            ctx.progress(`${plan.redact(message ?? (total ? `${progress}/${total}` : String(progress)))}\n`),
        });
        return { kind: "answered", result };
      } catch (error) {
        ctx.signal.throwIfAborted();
        return failure(error);
      } finally {
        ctx.signal.removeEventListener("abort", cancel);
        calls--;
        if (!usable) retire();
      }
    },
  };
}
