import { randomUUID } from "node:crypto";
import { Message, Part as WirePart } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import type { Agent, CallOptions, SessionIds } from "../../../core/agent.ts";
import { BelayError } from "../../../core/errors.ts";
import type { AgentEvent, EventBody, Reply } from "../../../core/event.ts";
import type { Input, Part } from "../../../core/message.ts";
import type { Answer, InputRequest } from "../../../core/permissions.ts";
import { waitAtMost } from "../../../lib/abort.ts";
import { fields, id, refuse } from "../../../lib/check.ts";
import { digest } from "../../../lib/digest.ts";
import { createJsonCache } from "../../json-cache.ts";
import { wirePartOf } from "../wire.ts";
import { outputIn, outputInstruction, partsOfInput } from "./content.ts";
import { runTask } from "./run-task.ts";
import { createTaskReader, reasonOf } from "./task-reader.ts";

interface Conversation {
  contextId: string;
  /** A2A cannot add to a context without asking for an answer, so what was observed goes with the next message. */
  observed: Part[];
  waiting?: { taskId: string; turnId: string; pending: InputRequest[] };
}

const ids = fields({ userId: id, sessionId: id }, { open: true });

function plainReply(answer: Answer): unknown {
  if ("result" in answer) return answer.result;
  return answer.decision === "deny" ? (answer.reason ?? "No.") : "Yes.";
}

function answerParts(answers: Record<string, Answer>, waiting: Conversation["waiting"]): WirePart[] {
  const unknownId = Object.keys(answers).find((key) => !waiting?.pending.some((request) => request.id === key));
  if (unknownId !== undefined)
    throw new BelayError("not_found", `Nothing in this session waits for the answer "${unknownId}".`);
  // A question with the task's own id comes from an agent that is not Belay's, and expects plain text.
  const plain = answers[waiting!.taskId];
  if (!plain) return [WirePart.fromJSON({ data: { answers } })];
  const content = plainReply(plain);
  return [WirePart.fromJSON(typeof content === "string" ? { text: content } : { data: content })];
}

export function createRemoteAgent(name: string, client: Client): Agent {
  const conversations = createJsonCache<Conversation>();
  /** Per session, resolves when its last queued turn ends. It makes the turns of a session run one at a time. */
  const queueTails = new Map<string, Promise<void>>();
  const running = new Set<AbortController>();
  let closed = false;

  function keyOf(options: SessionIds, sessionId: string): string {
    if (closed) throw new BelayError("closed", `The agent "${name}" is closed.`);
    refuse("invalid_input", "The options are wrong", ids(options, []));
    return JSON.stringify([name, options.userId ?? null, sessionId]);
  }

  /** The context's id derives from the session, so it outlives this process and shows the remote agent no user's id. */
  const conversationAt = (key: string): Conversation =>
    conversations.get(key) ?? { contextId: digest(key, 32), observed: [] };

  function messageFor({ contextId, observed, waiting }: Conversation, input: Input, options: CallOptions): Message {
    const answers = options.answers && Object.keys(options.answers).length ? answerParts(options.answers, waiting) : [];
    const instructions = partsOfInput(options.instructions ?? "");
    const content = [
      ...instructions,
      ...observed,
      ...partsOfInput(input),
      ...(options.output ? [outputInstruction(options.output)] : []),
    ];
    const parts = [...answers, ...content.map(wirePartOf)];
    if (!parts.length)
      throw new BelayError("invalid_input", "An A2A agent needs input, or something that it has observed.");
    // New input answers a plain question. Other pending requests are abandoned, as in a direct call.
    const isPlainQuestion = waiting?.pending[0]?.id === waiting?.taskId;
    const taskId = answers.length || isPlainQuestion ? waiting?.taskId : undefined;
    return { ...Message.fromJSON({ messageId: randomUUID(), role: "ROLE_USER", contextId, taskId }), parts };
  }

  async function* streamEvents(input: Input, options: CallOptions = {}): AsyncIterable<AgentEvent> {
    const sessionId = options.sessionId ?? randomUUID();
    const key = keyOf(options, sessionId);
    const stopping = new AbortController();
    const { signal } = stopping;
    const stop = (): void => stopping.abort(options.signal?.reason);
    options.signal?.throwIfAborted();
    options.signal?.addEventListener("abort", stop);
    running.add(stopping);
    const before = queueTails.get(key);
    let markEnded = (): void => {};
    const ended = new Promise<void>((resolve) => {
      markEnded = resolve;
    });
    const tail: Promise<void> = Promise.all([before, ended]).then(() => {
      if (queueTails.get(key) === tail) queueTails.delete(key);
    });
    queueTails.set(key, tail);
    try {
      await Promise.race([before, new Promise((resolve) => signal.addEventListener("abort", resolve))]);
      yield* turn(key, sessionId, input, options, signal);
    } finally {
      options.signal?.removeEventListener("abort", stop);
      running.delete(stopping);
      stopping.abort();
      markEnded();
    }
  }

  async function* turn(
    key: string,
    sessionId: string,
    input: Input,
    options: CallOptions,
    signal: AbortSignal,
  ): AsyncIterable<AgentEvent> {
    const conversation = conversationAt(key);
    const message = messageFor(conversation, input, options);
    const turnId = (message.taskId && conversation.waiting?.turnId) || randomUUID();
    const withIds = (event: EventBody): AgentEvent => ({ ...event, sessionId, turnId });
    const reader = createTaskReader(name, turnId);
    let last: EventBody[];
    let reply: Reply<unknown> | undefined;
    try {
      yield withIds({ type: "agent_start" });
      for await (const event of runTask(client, message, reader, signal)) yield withIds(event);
      reply = reader.reply({ sessionId, turnId });
      if (reply.status === "completed" && options.output) reply.output = await outputIn(reply.text, options.output);
      const requestEvents = reply.pending.map((request): EventBody => ({ type: "input_required", request }));
      last = [...requestEvents, { type: "agent_result", reply }, { type: "agent_end", status: reply.status }];
    } catch (error) {
      const remoteFailure = {
        code: "model_error",
        message: `The remote agent "${name}" failed: ${reasonOf(error)}`,
      } as const;
      const info = error instanceof BelayError ? { code: error.code, message: error.message } : remoteFailure;
      last = [
        signal.aborted
          ? { type: "agent_end", status: "interrupted" }
          : { type: "agent_end", status: "failed", error: info },
      ];
    } finally {
      if (reader.taskId || reader.stopped) {
        const waiting = reply?.pending.length ? { taskId: reader.taskId!, turnId, pending: reply.pending } : undefined;
        const observed = conversationAt(key).observed.slice(conversation.observed.length);
        conversations.set(key, { contextId: reader.contextId || conversation.contextId, observed, waiting });
      }
    }
    yield* [...reader.close(), ...last].map(withIds);
  }

  async function call(input: Input, options: CallOptions = {}): Promise<Reply<unknown>> {
    let reply: Reply<unknown> | undefined;
    for await (const event of streamEvents(input, options)) {
      if (event.type === "agent_result") reply = event.reply;
      if (event.type === "agent_end" && event.error) throw new BelayError(event.error.code, event.error.message);
    }
    if (reply) return reply;
    options.signal?.throwIfAborted();
    throw new BelayError("closed", `The agent "${name}" was closed before it had an answer.`);
  }

  return {
    name,
    call: call as Agent["call"],
    streamEvents,
    async observe(input, options = {}) {
      const key = keyOf(options, options.sessionId ?? randomUUID());
      const conversation = conversationAt(key);
      conversations.set(key, { ...conversation, observed: [...conversation.observed, ...partsOfInput(input)] });
    },
    async close({ drainMs = 25_000 } = {}) {
      closed = true;
      await waitAtMost(drainMs, Promise.all(queueTails.values()));
      for (const stopping of running) stopping.abort();
    },
  };
}
