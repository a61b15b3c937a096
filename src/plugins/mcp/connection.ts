import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  ErrorCode,
  McpError,
  ResultSchema,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { errorMessage, headAndTail, MAX_DELAY_MS, type ToolContext, traceContext } from "../../kit.ts";
import type { Endpoint, ServerConfig } from "./settings.ts";
import { settlesWithin } from "./settles-within.ts";

// This file is imported only when there is a server, because the SDK is slow to load. It checks results loosely,
// because the SDK's own `listTools` refuses a whole page if one tool is invalid.

const MAX_PAGES = 1000;
const MAX_TOOLS = 5000;
/** Statuses and error codes which show that a call did not run. Servers answer an unknown session with 400 or 404. */
const NOT_RUN_CODES: unknown[] = [400, 404, "ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"];

export type CallOutcome =
  | { kind: "answered"; result: Record<string, unknown> }
  /** The server answered with an error. */
  | { kind: "refused"; reason: string }
  /** The call did not run, so it is safe to send again. For example, the server has forgotten the session. */
  | { kind: "unsent"; reason: string }
  /** The connection broke during the call, which may or may not have run. */
  | { kind: "lost"; reason: string };

export interface Connection {
  /** False once it has failed or been closed. */
  usable(): boolean;
  list(): Promise<unknown[]>;
  call(tool: string, args: unknown, ctx: Pick<ToolContext, "signal" | "progress">): Promise<CallOutcome>;
  /** Closes when the calls in flight have ended. */
  retire(): void;
}

export interface ConnectOptions {
  /** Where a program starts. */
  folder: string | undefined;
  /** Each connection keeps its `close` function in this set while it is open. */
  open: Set<() => Promise<void>>;
  /** No connection is made once this is aborted. */
  signal: AbortSignal;
  onToolsChanged(): void;
}

type ServerTransport = Transport & { exitReport?(): string; terminateSession?(): Promise<void> };

const codeOf = (error: unknown) => (error as { code?: unknown } | undefined)?.code;

/** Connects to a server. With no `transport` set, it tries streamable HTTP and then SSE. */
export async function connect(config: ServerConfig, options: ConnectOptions): Promise<Connection> {
  const { endpoint } = config;
  try {
    return await connectTo(endpoint, config, options);
  } catch (error) {
    const status = codeOf((error as Error).cause);
    if (endpoint.kind !== "either" || (status !== 400 && status !== 404 && status !== 405)) throw error;
    return connectTo({ ...endpoint, kind: "sse" }, config, options).catch(() => Promise.reject(error));
  }
}

async function createTransport(endpoint: Endpoint, folder: string | undefined): Promise<ServerTransport> {
  if (endpoint.kind === "stdio") return (await import("./stdio.ts")).stdioTransport(endpoint, folder);
  const fetch = (await import("./http.ts")).serverFetch({
    onResponseCut(body) {
      const { id } = JSON.parse(body);
      const error = { code: ErrorCode.ConnectionClosed, message: "Connection closed" };
      // Deferred, so that an answer which did arrive is read first.
      if (id !== undefined) setImmediate(() => transport.onmessage?.({ jsonrpc: "2.0", id, error }));
    },
    onStreamEnded() {
      // With SSE the stream is the session.
      if (endpoint.kind === "sse") void transport.close();
    },
  });
  const RemoteTransport =
    endpoint.kind === "sse"
      ? (await import("@modelcontextprotocol/sdk/client/sse.js")).SSEClientTransport
      : (await import("@modelcontextprotocol/sdk/client/streamableHttp.js")).StreamableHTTPClientTransport;
  const transport: ServerTransport = new RemoteTransport(endpoint.url, {
    fetch,
    requestInit: { headers: endpoint.headers },
  });
  return transport;
}

async function connectTo(endpoint: Endpoint, config: ServerConfig, options: ConnectOptions): Promise<Connection> {
  const transport = await createTransport(endpoint, options.folder);
  options.signal.throwIfAborted();
  const client = new Client({ name: "belay", version: "1" });
  client.setNotificationHandler(ToolListChangedNotificationSchema, options.onToolsChanged);
  let usable = true;
  let activeCalls = 0;
  let closing: Promise<void> | undefined;

  function close(): Promise<void> {
    usable = false;
    closing ??= (async () => {
      if (transport.terminateSession) await settlesWithin(500, transport.terminateSession());
      await transport.close().catch(() => {});
      options.open.delete(close);
    })();
    return closing;
  }
  function retire(): void {
    usable = false;
    if (activeCalls === 0) void close();
  }
  options.open.add(close);
  const rejectsOnClose = new Promise<never>((_, reject) => {
    client.onclose = () => {
      usable = false;
      options.open.delete(close);
      // Deferred, because the SDK closes the connection before it throws the error that says why.
      setImmediate(reject, new Error("the connection closed"));
    };
  });
  rejectsOnClose.catch(() => {});

  function describeError(error: unknown): string {
    const status = codeOf(error);
    const isHttpError = typeof status === "number" && status >= 300 && !(error instanceof McpError);
    const prefix = isHttpError ? `HTTP ${status}: ` : "";
    // Node gives no message when every address of a host fails, so show the code.
    const hasOnlyCode = typeof status === "string" && errorMessage(error) === "AggregateError";
    const message = hasOnlyCode ? status : errorMessage(error);
    const exitReport = usable ? undefined : transport.exitReport?.();
    const description = exitReport || prefix + message;
    return headAndTail(config.redact(description), 1000, " … ");
  }

  /** Waits for `work` until the start timeout. Closes the connection if `work` fails or takes longer. */
  async function withStartTimeout<T>(work: Promise<T>): Promise<T> {
    const raced = Promise.race([work, rejectsOnClose]);
    try {
      if (await settlesWithin(config.startTimeoutMs, raced)) return await raced;
      throw new Error(`it did not answer within ${config.startTimeoutMs / 1000} s; initializationTimeout allows more`);
    } catch (cause) {
      const error = new Error(describeError(cause), { cause });
      retire();
      throw error;
    }
  }

  async function listAllTools(): Promise<unknown[]> {
    const tools: unknown[] = [];
    const cursors = new Set<string>();
    for (let cursor: string | undefined; cursors.size < MAX_PAGES && tools.length < MAX_TOOLS; ) {
      const params = cursor === undefined ? {} : { cursor };
      const page = await client.request({ method: "tools/list", params }, ResultSchema, {
        timeout: config.startTimeoutMs + 1000,
      });
      if (Array.isArray(page.tools)) tools.push(...page.tools.slice(0, MAX_TOOLS - tools.length));
      if (typeof page.nextCursor !== "string" || !page.nextCursor || cursors.has(page.nextCursor)) break;
      cursor = page.nextCursor;
      cursors.add(cursor);
    }
    return tools;
  }

  function classifyFailure(error: unknown): CallOutcome {
    const status = codeOf(error);
    const reason = describeError(error);
    // Check the SDK's message, not the code: servers also use the "connection closed" code for their own errors.
    if (error instanceof McpError && !error.message.endsWith("Connection closed")) return { kind: "refused", reason };
    if (NOT_RUN_CODES.includes(status)) {
      usable = false;
      return { kind: "unsent", reason };
    }
    if (typeof status === "number" && status > 400 && status < 500) return { kind: "refused", reason };
    usable = false;
    return { kind: "lost", reason };
  }

  await withStartTimeout(client.connect(transport, { timeout: Math.min(config.startTimeoutMs + 1000, MAX_DELAY_MS) }));
  return {
    usable: () => usable,
    retire,
    list: () =>
      withStartTimeout(
        listAllTools().catch((error) => (codeOf(error) === ErrorCode.MethodNotFound ? [] : Promise.reject(error))),
      ),
    async call(name, args, ctx) {
      ctx.signal.throwIfAborted();
      // Give the SDK a signal of its own. It never removes its listener, so `ctx.signal` would cancel calls that have
      // ended.
      const stop = new AbortController();
      const cancel = () => stop.abort("The caller stopped waiting.");
      ctx.signal.addEventListener("abort", cancel);
      activeCalls++;
      try {
        // MCP carries trace context in `_meta`, which reaches a server on stdio too.
        const _meta = await traceContext.headers();
        const request = { method: "tools/call", params: { name, arguments: args, ...(_meta && { _meta }) } };
        const result = await client.request(request, ResultSchema, {
          signal: stop.signal,
          timeout: MAX_DELAY_MS,
          onprogress: ({ progress, total, message }) =>
            ctx.progress(`${config.redact(message ?? (total ? `${progress}/${total}` : String(progress)))}\n`),
        });
        return { kind: "answered", result };
      } catch (error) {
        ctx.signal.throwIfAborted();
        return classifyFailure(error);
      } finally {
        ctx.signal.removeEventListener("abort", cancel);
        activeCalls--;
        if (!usable) retire();
      }
    },
  };
}
