import type { Agent } from "../core/agent.ts";
import { errorResponse, type ProtocolName } from "../http/error-formats.ts";
import { HttpError, toHttpError } from "../http/errors.ts";
import { clip } from "../lib/text.ts";
import type { CallerContext, Handler, ProtocolOptions } from "./context.ts";
import { createRunnerFactory } from "./turn-runner.ts";

export type { CallerContext, ProtocolOptions } from "./context.ts";

type AgentHandler = (request: Request, agentName: string, caller: CallerContext) => Promise<Response>;

/**
 * Each handler reads the body and checks the method. It never rejects: an error is a response in its protocol's
 * format.
 */
export interface Protocols {
  /** `/v1/chat/completions`, `/v1/models` and `/v1/models/{agent}`. */
  chat: Handler;
  /** `/v1/agents/{agent}/agui`. */
  agUi: AgentHandler;
  /** `/v1/agents/{agent}/ui` and all beneath it. */
  ui: AgentHandler;
  /** `/v1/agents/{agent}/a2a` and all beneath it, which includes the card. */
  a2a: AgentHandler;
  /** `/v1/agents/{agent}/mcp`. */
  mcp: AgentHandler;
}

/** The protocol that serves a path, so that the server can write errors in its format. */
export function protocolOf(path: string): ProtocolName | undefined {
  if (/\/v1\/(chat\/completions|models(\/[^/]*)?)$/.test(path) && !path.includes("/v1/agents/")) return "chat";
  const name = /\/v1\/agents\/[^/]+\/([^/]+)/.exec(path)?.[1];
  if (name === "agui") return "ag-ui";
  return name === "ui" || name === "a2a" || name === "mcp" ? name : undefined;
}

/** A protocol's code is loaded by its first request. */
export function createProtocols(host: ProtocolOptions): Protocols {
  const runnerFor = createRunnerFactory(host);

  async function answer(protocol: ProtocolName, respond: () => Promise<Response>): Promise<Response> {
    try {
      return await respond();
    } catch (error) {
      return errorResponse(toHttpError(error, host.logger), protocol);
    }
  }

  function perAgent(protocol: ProtocolName, load: (agent: Agent) => Promise<Handler>): AgentHandler {
    const handlers = new Map<string, Promise<Handler>>();
    return (request, name, caller) =>
      answer(protocol, async () => {
        const agent = host.agents.find((each) => each.name === name);
        if (!agent) throw new HttpError("not_found", `There is no agent "${clip(name, 80)}".`);
        if (!handlers.has(name)) handlers.set(name, load(agent));
        return (await handlers.get(name)!)(request, caller);
      });
  }

  let chat: Promise<Handler> | undefined;
  return {
    chat: (request, caller) =>
      answer("chat", async () => {
        chat ??= import("./chat/handler.ts").then((module) => module.createChatHandler(host, runnerFor));
        return (await chat)(request, caller);
      }),
    agUi: perAgent("ag-ui", async (agent) =>
      (await import("./ag-ui/handler.ts")).createAgUiHandler(agent, host, runnerFor),
    ),
    ui: perAgent("ui", async (agent) => (await import("./ui/handler.ts")).createUiHandler(agent, host, runnerFor)),
    a2a: perAgent("a2a", async (agent) => (await import("./a2a/handler.ts")).createA2aHandler(agent, host, runnerFor)),
    mcp: perAgent("mcp", async (agent) => (await import("./mcp/handler.ts")).createMcpHandler(agent, host, runnerFor)),
  };
}
