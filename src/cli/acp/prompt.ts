import { once } from "node:events";
import type { AgentContext, StopReason as PromptEnd, SessionUpdate } from "@agentclientprotocol/sdk";
import type { BelayAgent } from "../../core/agent.ts";
import { BelayError, hasCode } from "../../core/errors.ts";
import type { StopReason } from "../../core/event.ts";
import { type ContentWithFiles, textOf } from "../../core/message.ts";
import type { InputRequest } from "../../core/permissions.ts";
import type { Listener } from "../../server/listen.ts";
import { continueOnceAnswered } from "../answered-elsewhere.ts";
import { listenForSignIn } from "../sign-in.ts";
import { STOP_EXPLANATIONS } from "../turn.ts";
import { askPermission } from "./permission.ts";
import type { EditorSession } from "./sessions.ts";
import { remark, updatesOfEvent } from "./updates.ts";

/** How long a cancelled turn has to record that it stopped. */
const STOP_MS = 3000;

const PROMPT_ENDS: Record<StopReason, PromptEnd> = {
  stop: "end_turn",
  length: "max_tokens",
  refusal: "refusal",
  max_iters: "max_turn_requests",
  budget: "max_turn_requests",
  stuck: "max_turn_requests",
};

/** A permission request has only buttons, so the answer to these is the user's next prompt. */
const needsText = ({ kind }: InputRequest) => kind === "question" || kind === "external";

export function questionText(request: InputRequest | undefined): string | undefined {
  if (!request || !needsText(request)) return undefined;
  const { kind, tool, args } = request;
  if (kind === "external") return `${tool} runs elsewhere, with ${JSON.stringify(args)}. Type its result.`;
  const options = Array.isArray(args.options) ? args.options.map((option) => `\n- ${option}`).join("") : "";
  return typeof args.question === "string" ? `${args.question}${options}` : JSON.stringify(args);
}

export interface Prompt {
  agent: BelayAgent;
  userId: string | undefined;
  editor: EditorSession;
  client: AgentContext;
  signal: AbortSignal;
}

/** Runs one prompt: starts a turn, or answers the question of one, and follows it until it ends or asks again. */
export async function runPrompt(input: ContentWithFiles, prompt: Prompt): Promise<PromptEnd> {
  const { agent, userId, editor, client, signal } = prompt;
  const { sessionId } = editor;
  const session = agent.with({ permissions: { mode: editor.mode } }).session({ userId, sessionId });
  const cancelled = once(signal, "abort").then(() => undefined);
  let signInListener: Listener | undefined;

  async function send(...updates: SessionUpdate[]): Promise<void> {
    for (const update of updates) await client.notify("session/update", { sessionId, update });
  }

  /** Shows what happened between two prompts, such as the turn that a finished child started. */
  async function showMissed(upTo: number): Promise<void> {
    const after = editor.shownSeq ?? upTo;
    editor.shownSeq = undefined;
    if (after >= upTo) return;
    for await (const event of session.events({ after, follow: false })) {
      await send(...updatesOfEvent(event, editor));
      if (event.seq === upTo) return;
    }
  }

  /** Puts a request to the user. Gives the prompt's end if it cannot go on. */
  async function ask(request: InputRequest | undefined): Promise<PromptEnd | undefined> {
    if (!request) return undefined;
    const question = questionText(request);
    if (question) return send(remark(question)).then(() => "end_turn");
    if (request.kind === "authorization") {
      signInListener ??= await listenForSignIn(agent, request);
      await send(remark(`Open this link to sign in to ${request.args.server}: <${request.args.url}>`));
    } else if (request.by) {
      void continueOnceAnswered(session, request);
      await send(remark(`${request.tool} waits for someone else, with the role ${request.by.join(" or ")}.`));
    } else {
      const workspace = agent.workspace({ userId, sessionId });
      const answer = await Promise.race([cancelled, askPermission(client, editor, request, workspace)]);
      if (!answer) return "cancelled";
      await session.respond(request.id, answer).catch(async (error) => {
        if (!hasCode(error, "not_found") && !hasCode(error, "conflict")) throw error;
        await send(remark(`The request about ${request.tool} had expired, or had been answered elsewhere.`));
      });
    }
    return undefined;
  }

  async function follow(turnId: string, after: number): Promise<PromptEnd> {
    let stopReason: StopReason = "stop";
    for await (const event of session.events({ after, signal })) {
      await send(...updatesOfEvent(event, editor));
      if (event.type === "agent_result") stopReason = event.reply.stopReason ?? "stop";
      if (event.type !== "agent_end") continue;
      editor.shownSeq = event.seq;
      if (event.status === "suspended") {
        const end = await ask((await session.pending())[0]);
        if (end) return end;
      } else if (event.turnId === turnId) {
        if (event.status === "failed")
          throw new BelayError(event.error?.code ?? "turn_failed", event.error?.message ?? "The turn failed.");
        if (event.status === "interrupted") return "cancelled";
        const why = STOP_EXPLANATIONS[stopReason];
        if (why) await send(remark(why));
        return PROMPT_ENDS[stopReason];
      }
    }
    return "cancelled";
  }

  async function stop(turnId: string): Promise<void> {
    editor.shownSeq = undefined;
    await session.interrupt(turnId);
    // An earlier turn may be the one that runs.
    await session.interrupt();
    await session.wait(turnId, { signal: AbortSignal.timeout(STOP_MS) }).catch(() => {});
  }

  const { seq, pending } = await session.snapshot({ last: 1 });
  const [waiting] = pending;
  // A question that came up between two prompts has not been shown, so this prompt is not its answer.
  const isAnswer = waiting !== undefined && needsText(waiting) && (editor.shownSeq ?? seq) >= seq;
  await showMissed(seq);
  if (isAnswer) await session.respond(waiting.id, { result: textOf(input) });
  const { turnId = "" } = await (isAnswer ? session.status() : session.submit(input));
  // A failure leaves no turn running that the editor cannot see.
  let end: PromptEnd = "cancelled";
  try {
    end = (isAnswer ? undefined : await ask(waiting)) ?? (await follow(turnId, seq));
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    if (end === "cancelled") await stop(turnId);
    await signInListener?.close();
  }
  return signal.aborted ? "cancelled" : end;
}
