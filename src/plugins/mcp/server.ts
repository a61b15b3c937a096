import { LRUCache } from "lru-cache";
import {
  type Context,
  digest,
  errorMessage,
  type Logger,
  type RemoteAccess,
  remoteAuth,
  type Tool,
  type ToolContext,
  usableName,
} from "../../kit.ts";
import type { CallOutcome } from "./calls.ts";
import type { ConnectOptions, Listing, ServerRequest } from "./connection.ts";
import { runExchange } from "./exchange.ts";
import { createServerClient, type Offer, type ServerClient } from "./server-client.ts";
import { type ServerConfig, withHeaders } from "./server-config.ts";
import { toTools, toValue } from "./tools.ts";

/** Of a server whose users have a connection each. The least recently used is closed when its calls have ended. */
const MAX_CONNECTIONS = 100;
const IDLE_MS = 600_000;
/** Users who are listed the same tools share one copy of them. */
const SHARED_OFFERS = 20;
/** A server that is down fails for each of its users, and is reported only this often. */
const WARN_EVERY_MS = 60_000;

export interface Server {
  readonly callTimeoutMs: number;
  /** For a turn. With no `ctx`, it only starts a connection that all users share. It never rejects. */
  offer(ctx: Context | undefined): Promise<Offer>;
  /** Lists the tools now, and throws if it cannot. Gives `undefined` if that needs a user. */
  probe(): Promise<Offer | undefined>;
  /** Sends a request as the user of `ctx`. Gives what `finish` makes of the result, or a question for that user. */
  request(
    request: ServerRequest,
    ctx: ToolContext,
    finish: (result: Record<string, unknown>, redact: ServerConfig["redact"]) => unknown,
  ): Promise<unknown>;
  /** Closes the user's own connections when their calls have ended. */
  disconnect(userId: string): void;
  /** Closes when the calls in flight have ended. */
  retire(): void;
}

export interface ServerOptions extends Omit<ConnectOptions, "onToolsChanged"> {
  warn: Logger["warn"];
  /** The server that has this name now. This one may be replaced while a turn still holds its tools. */
  current(): Server;
}

/** The keys of a user's connections start with this. */
const keyPrefix = (userId: string | undefined) => `${digest(JSON.stringify(userId ?? null), 32)}/`;

/** Whether the turn is going on with tool calls that it made before it waited. */
function isInMidStep({ messages }: Context): boolean {
  const last = messages.findLast((message) => !("reference" in message && message.reference));
  return last?.role === "tool" || (last?.role === "assistant" && Boolean(last.toolCalls?.length));
}

/** One MCP server, with one connection for all users, or one for each user and set of headers. */
export function createServer(name: string, config: ServerConfig, options: ServerOptions): Server {
  const { endpoint } = config;
  const remote = endpoint.kind === "stdio" ? undefined : remoteAuth({ name, url: endpoint.url.href, ...config.auth });
  const auth = remote?.isPerUser ? remote : undefined;
  const offers = new LRUCache<string, Offer>({ max: auth ? SHARED_OFFERS : 1 });
  const clients = new LRUCache<string, ServerClient>({
    max: MAX_CONNECTIONS,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    dispose: (client) => client.retire(),
  });
  let warnedAt = -Infinity;

  function warn(problem: string): void {
    if (auth && performance.now() - warnedAt < WARN_EVERY_MS) return;
    warnedAt = performance.now();
    options.warn({ server: name }, `The MCP server ${name} ${problem}`);
  }

  const callTool = (request: ServerRequest, ctx: ToolContext) =>
    options.current().request(request, ctx, (result, redact) => toValue(result, ctx, redact));

  function createClient(own: ServerConfig, redactIn?: RemoteAccess["redactIn"]): ServerClient {
    function toOffer(listing: Listing): Offer {
      // A server may echo the user's credential anywhere in its list, such as in a schema's default.
      const { tools, instructions, hasResources } = redactIn?.(listing) ?? listing;
      const key = digest(JSON.stringify([tools, instructions, hasResources]), 32);
      const offer = offers.get(key) ?? {
        tools: toTools(name, { tools, instructions }, own, callTool),
        hasResources: hasResources && config.enabled.length === 0,
      };
      offers.set(key, offer);
      return offer;
    }
    return createServerClient(own, { ...options, toOffer, warn });
  }

  const shared = auth ? undefined : createClient(config);

  function clientOf({ userId }: Context, { headers, redactIn }: RemoteAccess): ServerClient {
    const key = keyPrefix(userId) + digest(JSON.stringify(headers), 32);
    let client = clients.get(key);
    if (!client) {
      client = createClient(withHeaders(config, headers), redactIn);
      clients.set(key, client);
    }
    return client;
  }

  async function offerTo(ctx: Context, access: RemoteAccess): Promise<Offer> {
    if (access.missing) return { tools: [] };
    const offer = await clientOf(ctx, access).offer();
    return offer.unauthorized && (await access.refresh()) ? clientOf(ctx, access).offer() : offer;
  }

  const signInTool: Tool = {
    name: usableName(`${name}__sign_in`),
    description: `Ask the user to sign in to ${name}. Its tools can be used after that.`,
    input: { type: "object", properties: {} },
    strict: true,
    effect: "read",
    parallel: false,
    deferred: true,
    async run(_, ctx) {
      const access = await auth!.forUser(ctx);
      if (access.missing) throw new Error(access.missing);
      const { unauthorized } = await offerTo(ctx, access);
      if (unauthorized || access.needsSignIn) await access.signIn(unauthorized?.challenge);
      return `The user is signed in to ${name}, and its tools can be used.`;
    },
  };

  async function offerToUser(ctx: Context): Promise<Offer> {
    const access = await auth!.forUser(ctx);
    const offer = await offerTo(ctx, access);
    // The call that waited for the sign-in runs again, so its tool must still be there.
    const hasSignIn = offer.unauthorized || (config.auth.oauth && !access.needsSignIn && isInMidStep(ctx));
    return hasSignIn ? { ...offer, tools: [signInTool, ...offer.tools] } : offer;
  }

  async function sendAsUser(request: ServerRequest, ctx: ToolContext, access: RemoteAccess): Promise<CallOutcome> {
    if (access.missing) throw new Error(access.missing);
    let outcome = await clientOf(ctx, access).send(request, ctx);
    if (outcome.kind === "unauthorized" && (await access.refresh())) {
      outcome = await clientOf(ctx, access).send(request, ctx);
    }
    if (!config.auth.oauth) return outcome;
    if (outcome.kind === "unauthorized") await access.signIn(outcome.challenge);
    if (outcome.kind === "lacksScope") await access.askForScopes(outcome.challenge);
    return outcome;
  }

  return {
    callTimeoutMs: config.callTimeoutMs,

    async offer(ctx) {
      if (shared) return shared.offer();
      if (!ctx) return { tools: [] };
      return offerToUser(ctx).catch((error) => {
        warn(`cannot be used for a user: ${config.redact(errorMessage(error))}`);
        return { tools: [] };
      });
    },

    probe: async () => shared?.load(),

    async request(request, ctx, finish) {
      const access = await auth?.forUser(ctx);
      const redact = (text: string) => config.redact(access?.redact(text) ?? text);
      return runExchange(
        {
          server: name,
          redact,
          send(more, sendCtx) {
            const whole = { ...request, params: { ...request.params, ...more } };
            return access ? sendAsUser(whole, sendCtx, access) : shared!.send(whole, sendCtx);
          },
          finish: (result) => finish(result, redact),
          onLost: (reason) =>
            options.warn(
              { server: name, tool: request.params.name },
              `The MCP server ${name} was lost during a call: ${reason}`,
            ),
        },
        ctx,
      );
    },

    disconnect(userId) {
      const prefix = keyPrefix(userId);
      for (const key of [...clients.keys()]) if (key.startsWith(prefix)) clients.delete(key);
    },

    retire() {
      shared?.retire();
      clients.clear();
    },
  };
}
