import type { Agent, Session } from "../../core/agent.ts";
import type { SharedFile } from "../../core/event.ts";
import { HttpError, toHttpError } from "../../http/errors.ts";
import { deferredSseResponse, sseFrame } from "../../http/sse.ts";
import { id, refuse, whole } from "../../lib/check.ts";
import type { Handler, ProtocolOptions } from "../context.ts";
import { readPostedJson, requireMethod } from "../request-checks.ts";
import type { RunnerFactory, TurnRunner } from "../turn-runner.ts";
import { uiMessagesOf } from "./messages.ts";
import { readUiRequest } from "./request.ts";
import { type Started, startUiTurn } from "./start.ts";
import { createTranslator, errorChunk } from "./translator.ts";
import type { UiMessage } from "./wire.ts";

const CHAT_PATH = /\/v1\/agents\/[^/]+\/ui\/([^/]+)(\/stream)?$/;
const STREAM_HEADERS = { "x-vercel-ai-ui-message-stream": "v1" };

function sessionIdIn(encoded: string): string {
  let sessionId: string;
  try {
    sessionId = decodeURIComponent(encoded);
  } catch {
    throw new HttpError("invalid_input", "The chat's id in the path is not percent-encoded correctly.");
  }
  refuse("invalid_input", "The request is wrong", id(sessionId, ["id"]));
  return sessionId;
}

function lastIn({ searchParams }: URL): number | undefined {
  if (!searchParams.has("last")) return undefined;
  const last = Number(searchParams.get("last"));
  refuse("invalid_input", "The request is wrong", whole(1)(last, ["last"]));
  return last;
}

/** The turn that runs, or else the next one that no worker has taken yet. */
async function unfinishedTurn(session: Session): Promise<string | undefined> {
  const { state, turnId, queued } = await session.status();
  if (state === "running") return turnId;
  if (state === "suspended" || !queued) return undefined;
  return (await session.snapshot({ last: 0 })).queued[0]?.id ?? (await session.status()).turnId;
}

export function createUiHandler(
  agent: Agent,
  { logger, heartbeatMs, bodyLimits }: ProtocolOptions,
  runnerFor: RunnerFactory,
): Handler {
  const linksOf = (runner: TurnRunner, sessionId: string) => (file: SharedFile) => runner.linkFile(sessionId, file);

  /** Hanging up leaves the turn running, since a page that is reloaded hangs up too. */
  function stream(runner: TurnRunner, sessionId: string, { turn, isContinued }: Started, shown?: UiMessage) {
    const translate = createTranslator({ shown: shown?.parts, isContinued, linkFile: linksOf(runner, sessionId) });
    async function* frames(): AsyncIterable<string> {
      const { turnId } = turn;
      yield sseFrame({ type: "start", messageId: shown?.id ?? turnId, messageMetadata: { turnId } });
      for await (const event of turn.events) {
        const chunks = translate(event);
        if (chunks.length) yield chunks.map(sseFrame).join("");
      }
      yield "data: [DONE]\n\n";
    }
    const errorFrame = (error: unknown): string => sseFrame(errorChunk(toHttpError(error, logger)));
    return deferredSseResponse(frames(), { heartbeatMs, errorFrame, headers: STREAM_HEADERS });
  }

  return async (request, caller) => {
    const runner = runnerFor(agent, caller);
    const url = new URL(request.url);
    const [, encodedId, wantsStream] = CHAT_PATH.exec(url.pathname) ?? [];
    if (encodedId === undefined) {
      const posted = readUiRequest(await readPostedJson(request, bodyLimits));
      const shown = posted.last.role === "assistant" ? posted.last : undefined;
      return stream(runner, posted.sessionId, await startUiTurn(runner, posted), shown);
    }

    requireMethod(request, "GET");
    const sessionId = sessionIdIn(encodedId);
    const session = runner.session(sessionId);
    if (wantsStream) {
      const turnId = session && (await unfinishedTurn(session));
      if (!turnId) return new Response(null, { status: 204 });
      return stream(runner, sessionId, { turn: await runner.start({ sessionId, input: [], watch: { turnId } }) });
    }
    if (!session) throw new HttpError("not_found", `The agent "${agent.name}" keeps no sessions here.`);
    const messages = await uiMessagesOf(session, linksOf(runner, sessionId), lastIn(url));
    return Response.json({ messages }, { headers: { "cache-control": "no-store" } });
  };
}
