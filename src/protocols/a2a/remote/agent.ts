import { randomUUID } from "node:crypto";
import { Message, Part as WirePart } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import type { Agent, CallOptions, SessionIds } from "../../../core/agent.ts";
import { BelayError } from "../../../core/errors.ts";
import type { AgentEvent, EventBody, Reply } from "../../../core/event.ts";
import type { Input, Part } from "../../../core/message.ts";
import type { Answer, InputRequest } from "../../../core/permissions.ts";
import { fields, id, refuse } from "../../../lib/check.ts";
import { digest } from "../../../lib/digest.ts";
import { createJsonCache } from "../../json-cache.ts";
import { wirePartOf } from "../wire.ts";
import { outputDemand, outputIn, partsOfInput } from "./content.ts";
import { exchange } from "./exchange.ts";
import { createReading, reasonOf } from "./reading.ts";

interface Conversation {
  contextId: string;
  /** A2A cannot add to a context without asking for an answer, so what was observed goes with the next message. */
  observed: Part[];
  waiting?: { taskId: string; turnId: string; pending: InputRequest[] };
}

const ids = fields({ userId: id, sessionId: id }, { open: true });

function answerParts(answers: Record<string, Answer>, waiting: Conversation["waiting"]): WirePart[] {
  const stray = Object.keys(answers).find((key) => !waiting?.pending.some((request) => request.id === key));
  if (stray !== undefined)
    throw new BelayError("not_found", `Nothing in this session waits for the answer "${stray}".`);
  // A question that stands for the whole task comes from an agent that reads plain words.
  const plain = answers[waiting!.taskId];
  if (!plain) return [WirePart.fromJSON({ data: { answers } })];
  const said = "result" in plain ? plain.result : plain.decision === "deny" ? (plain.reason ?? "No.") : "Yes.";
  return [WirePart.fromJSON(typeof said === "string" ? { text: said } : { data: said })];
}

export function createRemoteAgent(name: string, client: Client): Agent {
  const conversations = createJsonCache<Conversation>();
  /** The end of each session's last turn, for as long as it has one under way. */
  const lines = new Map<string, Promise<void>>();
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
    const said = [
      ...instructions,
      ...observed,
      ...partsOfInput(input),
      ...(options.output ? [outputDemand(options.output)] : []),
    ];
    const parts = [...answers, ...said.map(wirePartOf)];
    if (!parts.length)
      throw new BelayError("invalid_input", "An A2A agent needs input, or something that it has observed.");
    // New input is the reply to a plain question; anything else that waits is left behind, as a direct call leaves it.
    const taskId = answers.length || waiting?.pending[0]?.id === waiting?.taskId ? waiting?.taskId : undefined;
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
    const before = lines.get(key);
    let leave = (): void => {};
    const left = new Promise<void>((resolve) => {
      leave = resolve;
    });
    const line: Promise<void> = Promise.all([before, left]).then(
      () => void (lines.get(key) === line && lines.delete(key)),
    );
    lines.set(key, line);
    try {
      await Promise.race([before, new Promise((resolve) => signal.addEventListener("abort", resolve))]);
      yield* turn(key, sessionId, input, options, signal);
    } finally {
      options.signal?.removeEventListener("abort", stop);
      running.delete(stopping);
      stopping.abort();
      leave();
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
    const stamp = (event: EventBody): AgentEvent => ({ ...event, sessionId, turnId });
    const reading = createReading(name, turnId);
    let last: EventBody[];
    let reply: Reply<unknown> | undefined;
    try {
      yield stamp({ type: "agent_start" });
      for await (const event of exchange(client, message, reading, signal)) yield stamp(event);
      reply = reading.reply({ sessionId, turnId });
      if (reply.status === "completed" && options.output) reply.output = await outputIn(reply.text, options.output);
      const asks = reply.pending.map((request): EventBody => ({ type: "input_required", request }));
      last = [...asks, { type: "agent_result", reply }, { type: "agent_end", status: reply.status }];
    } catch (error) {
      const unreached = {
        code: "model_error",
        message: `The remote agent "${name}" failed: ${reasonOf(error)}`,
      } as const;
      const info = error instanceof BelayError ? { code: error.code, message: error.message } : unreached;
      last = [
        signal.aborted
          ? { type: "agent_end", status: "interrupted" }
          : { type: "agent_end", status: "failed", error: info },
      ];
    } finally {
      if (reading.taskId || reading.stopped) {
        const waiting = reply?.pending.length ? { taskId: reading.taskId!, turnId, pending: reply.pending } : undefined;
        const observed = conversationAt(key).observed.slice(conversation.observed.length);
        conversations.set(key, { contextId: reading.contextId || conversation.contextId, observed, waiting });
      }
    }
    yield* [...reading.close(), ...last].map(stamp);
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
      let timer: NodeJS.Timeout | undefined;
      const late = new Promise((resolve) => {
        timer = setTimeout(resolve, drainMs);
      });
      await Promise.race([Promise.all(lines.values()), late]);
      clearTimeout(timer);
      for (const stopping of running) stopping.abort();
    },
  };
}
