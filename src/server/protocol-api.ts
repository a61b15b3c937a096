import type { Binding, Protocols } from "../protocols/index.ts";
import type { Backlog } from "./backlog.ts";
import type { Access, Serve } from "./gate.ts";
import { AGENT_PATH } from "./routes/index.ts";
import type { Settings } from "./settings.ts";
import { bodyOf } from "./stream.ts";

interface Dependencies {
  protocols: Protocols;
  settings: Settings;
  authenticated: boolean;
  backlog: Backlog;
}

type Handle = (request: Request, agent: string, binding: Binding) => Promise<Response>;

/** Where each protocol is mounted. They take every method, and refuse the wrong ones in their own words. */
export function protocolApi({ protocols, settings, authenticated, backlog }: Dependencies) {
  function baseUrlOf(request: Request): string {
    if (settings.publicUrl) return settings.publicUrl;
    const url = new URL(request.url);
    if (request.headers.get("x-forwarded-proto")?.startsWith("https")) url.protocol = "https:";
    return url.origin;
  }

  const through =
    (handle: Handle): Serve =>
    async ({ request, params, visit, userId }) => {
      const admit = () => backlog.hold(userId ?? "");
      const binding = { userId, untrusted: authenticated, baseUrl: baseUrlOf(request), admit };
      const response = await handle(request, params.agent!, binding);
      if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) return response;
      const reader = response.body.getReader();
      return new Response(bodyOf({ next: () => reader.read(), stop: () => reader.cancel() }, visit), response);
    };

  const chat = through((request, _, binding) => protocols.chat(request, binding));
  const mounts: [path: string, access: Access, serve: Serve][] = [
    ["/v1/chat/completions", "user", chat],
    ["/v1/models", "token", chat],
    ["/v1/models/{agent}", "token", chat],
    [`${AGENT_PATH}/agui`, "user", through(protocols.agUi)],
    [`${AGENT_PATH}/mcp`, "user", through(protocols.mcp)],
    [`${AGENT_PATH}/a2a`, "user", through(protocols.a2a)],
    [`${AGENT_PATH}/a2a/{path}`, "user", through(protocols.a2a)],
  ];
  // A client learns from the card how to sign in, and it tells no more than the name in its own URL.
  const card = { path: `${AGENT_PATH}/a2a/.well-known/agent-card.json`, serve: through(protocols.a2a) };
  return { mounts, card };
}
