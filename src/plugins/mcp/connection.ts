import {
  Client,
  InsufficientScopeError,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  type StandardSchemaV1,
  type Tool as ToolDefinition,
} from "@modelcontextprotocol/client";
import { errorMessage, headAndTail, isRecord, MAX_DELAY_MS, traceContext } from "../../kit.ts";
import { type CallContext, type CallOutcome, createCalls } from "./calls.ts";
import type { Elicitation } from "./elicitation.ts";
import type { Endpoint, ServerConfig } from "./server-config.ts";
import { settlesWithin } from "./settles-within.ts";
import { createTransport, NO_ANSWER } from "./transport.ts";

// This file is imported only when there is a server, because the SDK is slow to load. The SDK calls 2026-07-28
// "modern", and the older versions "legacy".

const MAX_PAGES = 1000;
const MAX_TOOLS = 5000;
/** How long a server has to say which versions it speaks, or that it will report changes. */
const PROBE_MS = 5000;
/** A server of 2026-07-28 may not report changes, so its list is read again when it says, but not sooner than this. */
const MIN_LIST_LIFE_MS = 60_000;
/** Statuses and error codes which show that a call did not run. Servers answer an unknown session with 400 or 404. */
const NOT_RUN_CODES: unknown[] = [400, 404, "ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"];
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

/** The SDK's own schemas would refuse a whole page if one tool is invalid. */
const anyResult: StandardSchemaV1<unknown, Record<string, unknown>> = {
  "~standard": { version: 1, vendor: "belay", validate: (value) => ({ value: isRecord(value) ? value : {} }) },
};

export interface ServerRequest {
  method: string;
  params: Record<string, unknown>;
  /** For a tool's call. It may say that some arguments go in headers too. */
  inputSchema?: unknown;
}

export interface Listing {
  tools: unknown[];
  instructions: string | undefined;
  hasResources: boolean;
  /** How long the list may be used if the server reports no change. */
  lifeMs: number;
}

export interface Connection {
  /** False once it has failed or been closed. */
  usable(): boolean;
  list(): Promise<Listing>;
  send(request: ServerRequest, ctx: CallContext): Promise<CallOutcome>;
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

/** The HTTP status or the error code. */
function codeOf(error: unknown): unknown {
  if (!(error instanceof SdkError)) return (error as { code?: unknown } | undefined)?.code;
  return (error.data as { status?: number } | undefined)?.status ?? codeOf(error.cause) ?? error.code;
}

/**
 * Connects to a server, in the newest version that both speak. With no `transport` set, it tries streamable HTTP and
 * then SSE. If the server wants a token, the error has `unauthorized`.
 */
export async function connect(config: ServerConfig, options: ConnectOptions): Promise<Connection> {
  const { endpoint } = config;
  const attempt = (mode: "auto" | "legacy", to = endpoint) => connectTo(to, mode, config, options);
  if (endpoint.kind === "sse") return attempt("legacy");
  if (endpoint.kind === "stdio") {
    // Some older programs exit or hang unless `initialize` comes first. A newer one answers it with an error.
    return attempt("legacy").catch((error) =>
      error.cause instanceof ProtocolError ? attempt("auto") : Promise.reject(error),
    );
  }
  try {
    return await attempt("auto").catch((error) =>
      mayHaveMisreadProbe(error) ? attempt("legacy") : Promise.reject(error),
    );
  } catch (error) {
    const status = codeOf((error as Error).cause);
    if (endpoint.kind !== "either" || (status !== 400 && status !== 404 && status !== 405)) throw error;
    return attempt("legacy", { ...endpoint, kind: "sse" }).catch(() => Promise.reject(error));
  }
}

/** An older server may fail on, forbid or ignore the request that asks for its versions. */
function mayHaveMisreadProbe({ cause }: Error): boolean {
  if (!(cause instanceof SdkError) || NOT_RUN_CODES.includes(codeOf(cause))) return false;
  const { EraNegotiationFailed, RequestTimeout, ClientHttpForbidden } = SdkErrorCode;
  return [EraNegotiationFailed, RequestTimeout, ClientHttpForbidden].includes(cause.code);
}

async function connectTo(
  endpoint: Endpoint,
  mode: "auto" | "legacy",
  config: ServerConfig,
  options: ConnectOptions,
): Promise<Connection> {
  let usable = true;
  let closing: Promise<void> | undefined;
  let challenge: string | undefined;
  const calls = createCalls({
    redact: config.redact,
    onEnded() {
      if (!usable) retire();
    },
  });
  const transport = await createTransport(endpoint, options.folder, {
    onRequest: calls.onRequest,
    onQuestionInReply: calls.onQuestionInReply,
    onChallenge(header) {
      challenge = header;
    },
  });
  options.signal.throwIfAborted();
  const client = new Client(
    { name: "belay", version: "1" },
    {
      capabilities: { elicitation: { form: {} } },
      versionNegotiation: { mode, probe: { timeoutMs: Math.min(PROBE_MS, config.startTimeoutMs / 2) } },
      listMaxPages: MAX_PAGES,
      logger: SILENT,
    },
  );
  client.setNotificationHandler("notifications/tools/list_changed", options.onToolsChanged);
  client.setRequestHandler("elicitation/create", ({ params }, { mcpReq }) =>
    calls.ask(mcpReq.id, params as Elicitation),
  );
  const isModern = () => client.getProtocolEra() === "modern";
  const startOptions = { timeout: Math.min(config.startTimeoutMs + 1000, MAX_DELAY_MS) };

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
    if (calls.count() === 0) void close();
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
    const isHttpError = typeof status === "number" && status >= 300 && !(error instanceof ProtocolError);
    const body = isHttpError && (error as { data?: { text?: string } }).data?.text;
    const message = body || errorMessage(error instanceof SdkError ? (error.cause ?? error) : error);
    // Node gives no message when every address of a host fails, so show the code.
    const reason = message === "AggregateError" ? String(status) : message;
    const exitReport = usable ? undefined : transport.exitReport?.();
    const description = exitReport || (isHttpError ? `HTTP ${status}: ${reason}` : reason);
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
      throw codeOf(cause) === 401 ? Object.assign(error, { unauthorized: { challenge } }) : error;
    }
  }

  async function listTools(): Promise<Pick<Listing, "tools" | "lifeMs">> {
    if (isModern()) {
      const { tools, ttlMs } = await client.listTools(undefined, { ...startOptions, cacheMode: "bypass" });
      return { tools: tools.slice(0, MAX_TOOLS), lifeMs: Math.max(Number(ttlMs) || 0, MIN_LIST_LIFE_MS) };
    }
    const tools: unknown[] = [];
    const cursors = new Set<string>();
    for (let cursor: string | undefined; cursors.size < MAX_PAGES && tools.length < MAX_TOOLS; ) {
      const params = cursor === undefined ? {} : { cursor };
      const page = await client.request({ method: "tools/list", params }, anyResult, startOptions);
      if (Array.isArray(page.tools)) tools.push(...page.tools.slice(0, MAX_TOOLS - tools.length));
      if (typeof page.nextCursor !== "string" || !page.nextCursor || cursors.has(page.nextCursor)) break;
      cursor = page.nextCursor;
      cursors.add(cursor);
    }
    return { tools, lifeMs: Infinity };
  }

  async function request({ method, params: given, inputSchema }: ServerRequest, requestOptions: RequestOptions) {
    // MCP carries trace context in `_meta`, which reaches a server on stdio too.
    const _meta = await traceContext.headers();
    const params = { ...given, ...(_meta && { _meta }) };
    if (method !== "tools/call" || !isModern()) return client.request({ method, params }, anyResult, requestOptions);
    const toolDefinition = { name: given.name, inputSchema } as ToolDefinition;
    return client.callTool(params as { name: string }, { ...requestOptions, toolDefinition });
  }

  function classifyFailure(error: unknown): CallOutcome {
    const status = codeOf(error);
    const reason = describeError(error);
    if (error instanceof ProtocolError) return { kind: error.data === NO_ANSWER ? "lost" : "refused", reason };
    if (status === 401) return { kind: "unauthorized", reason, challenge };
    if (NOT_RUN_CODES.includes(status)) {
      usable = false;
      return { kind: "unsent", reason };
    }
    if (error instanceof InsufficientScopeError) return { kind: "lacksScope", reason, challenge };
    if (typeof status === "number" && status > 400 && status < 500) return { kind: "refused", reason };
    // The SDK reports a cancelled call as a time-out. The connection is sound.
    if (status !== SdkErrorCode.RequestTimeout) usable = false;
    return { kind: "lost", reason };
  }

  await withStartTimeout(client.connect(transport, startOptions));
  const capabilities = client.getServerCapabilities();
  if (isModern() && capabilities?.tools?.listChanged) {
    // If this fails, the list is still read again at the end of its life.
    await client.listen({ toolsListChanged: true }, { timeout: PROBE_MS }).catch(() => {});
  }
  return {
    usable: () => usable,
    retire,
    async list() {
      const noTools = { tools: [], lifeMs: Infinity };
      const listed = await withStartTimeout(
        listTools().catch((error) =>
          codeOf(error) === ProtocolErrorCode.MethodNotFound ? noTools : Promise.reject(error),
        ),
      );
      return { ...listed, instructions: client.getInstructions(), hasResources: Boolean(capabilities?.resources) };
    },
    send: (message, ctx) =>
      calls.start(
        (requestOptions) =>
          request(message, requestOptions).then((result) => ({ kind: "answered", result }), classifyFailure),
        ctx,
      ),
  };
}
