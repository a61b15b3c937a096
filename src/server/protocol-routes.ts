import { type Agent, isBelayAgent } from "../core/agent.ts";
import type { CallerContext, Protocols } from "../protocols/index.ts";
import { baseUrlOf } from "./base-url.ts";
import type { ByteLimit } from "./byte-limit.ts";
import { type FileUrl, fileUrlsOf } from "./file-links.ts";
import { callerIds, rightsOf } from "./identity/callers.ts";
import type { Access, Handler } from "./middleware.ts";
import { AGENT_PATH } from "./routes/index.ts";
import type { Settings } from "./settings.ts";
import { trackedBody } from "./streams.ts";
import type { TurnLimit } from "./turn-limit.ts";

interface Dependencies {
  agents: Agent[];
  protocols: Protocols;
  settings: Settings;
  authenticated: boolean;
  turnLimit: TurnLimit;
  byteLimit: ByteLimit;
}

type ProtocolHandler = (request: Request, agent: string, caller: CallerContext) => Promise<Response>;

/** The protocols' routes. Each gets every HTTP method, and refuses a wrong one in its own error format. */
export function createProtocolRoutes({
  agents,
  protocols,
  settings,
  authenticated,
  turnLimit,
  byteLimit,
}: Dependencies) {
  const toHandler =
    (handle: ProtocolHandler): Handler =>
    async ({ request, params, openRequest, userId, auth, trusted }) => {
      const acquireTurn = () => turnLimit.acquire(userId ?? "");
      const admitInput: CallerContext["admitInput"] = (command, write) =>
        command.answers
          ? byteLimit.answer(userId, [command.answers, command.input], write)
          : byteLimit.queue(userId, command, write);
      const { instructions, tools } = rightsOf({ trusted }, settings);
      const baseUrl = baseUrlOf(request, settings);
      const fileUrls = new Map<Agent, FileUrl>();
      for (const agent of agents.filter(isBelayAgent)) fileUrls.set(agent, await fileUrlsOf(agent, settings, baseUrl));
      const caller: CallerContext = {
        ...callerIds({ userId, auth, trusted }, settings, authenticated),
        userId,
        untrusted: authenticated,
        maySend: { instructions, tools, args: trusted },
        baseUrl,
        fileUrl: (agent, sessionId, path) => fileUrls.get(agent)?.({ userId, sessionId }, path),
        acquireTurn,
        admitInput,
      };
      const response = await handle(request, params.agent!, caller);
      if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) return response;
      const reader = response.body.getReader();
      return new Response(
        trackedBody({ next: () => reader.read(), stop: () => reader.cancel() }, openRequest),
        response,
      );
    };

  const chat = toHandler((request, _, caller) => protocols.chat(request, caller));
  const mounts: [path: string, access: Access, handler: Handler][] = [
    ["/v1/chat/completions", "user", chat],
    ["/v1/models", "token", chat],
    ["/v1/models/{agent}", "token", chat],
    [`${AGENT_PATH}/agui`, "user", toHandler(protocols.agUi)],
    [`${AGENT_PATH}/ui`, "user", toHandler(protocols.ui)],
    [`${AGENT_PATH}/ui/{id}`, "user", toHandler(protocols.ui)],
    [`${AGENT_PATH}/ui/{id}/stream`, "user", toHandler(protocols.ui)],
    [`${AGENT_PATH}/mcp`, "user", toHandler(protocols.mcp)],
    [`${AGENT_PATH}/a2a`, "user", toHandler(protocols.a2a)],
    [`${AGENT_PATH}/a2a/{path}`, "user", toHandler(protocols.a2a)],
  ];
  // The card is public: it tells a client how to sign in, and reveals only the name that is already in its URL.
  const card = { path: `${AGENT_PATH}/a2a/.well-known/agent-card.json`, handler: toHandler(protocols.a2a) };
  return { mounts, card };
}
