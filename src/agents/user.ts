import { LRUCache } from "lru-cache";
import type { Agent, CallOptions } from "../core/agent.ts";
import type { Caller } from "../core/context.ts";
import { BelayError, messageOf } from "../core/errors.ts";
import type { AgentEvent, Reply } from "../core/event.ts";
import type { Awaitable } from "../core/json.ts";
import { type Input, type InputMessage, type Part, textOf } from "../core/message.ts";
import { noUsage } from "../core/usage.ts";
import { unlessAborted } from "../lib/abort.ts";
import { callable, fields, id, refuse } from "../lib/check.ts";

const MOST_SESSIONS = 10_000;
const MOST_UNREAD = 1000;

export interface UserAgentOptions {
  name: string;
  /** `heard` is what has been said since the person last spoke, a line for each speaker. */
  ask(heard: string, ctx: Caller & { signal: AbortSignal }): Awaitable<string>;
}

function linesOf(input: Input): string[] {
  if (typeof input === "string") return [input];
  if (!input.some((each) => "role" in each)) return input.length ? [textOf(input as Part[])] : [];
  return (input as InputMessage[]).map(({ name, content }) => `${name ? `${name}: ` : ""}${textOf(content ?? "")}`);
}

/**
 * Makes a person into an `Agent`. Messages that they have not read yet are kept only in memory.
 *
 * @example
 * const ana = createUserAgent({ name: "ana", ask: (heard) => terminal.question(`${heard}\n> `) });
 */
export function createUserAgent(options: UserAgentOptions): Agent {
  refuse(
    "invalid_config",
    "The user agent cannot be made",
    fields({ name: id, ask: callable }, { required: ["name", "ask"] })(options ?? {}, []),
  );
  const unread = new LRUCache<string, string[]>({ max: MOST_SESSIONS });
  const closed = new AbortController();
  const keyOf = ({ userId, sessionId }: Caller) => JSON.stringify([userId, sessionId]);
  const idsOf = (given: Caller) => ({ sessionId: given.sessionId ?? crypto.randomUUID(), turnId: crypto.randomUUID() });

  async function answer(input: Input, given: CallOptions, ids: { sessionId: string; turnId: string }): Promise<Reply> {
    const signal = given.signal ? AbortSignal.any([given.signal, closed.signal]) : closed.signal;
    signal.throwIfAborted();
    if (given.output)
      throw new BelayError("invalid_input", "A user agent answers in text, so it takes no output schema.");
    const caller = { userId: given.userId, sessionId: ids.sessionId };
    const heard = unread.get(keyOf(caller)) ?? [];
    const count = heard.length;
    const text = await unlessAborted(
      signal,
      options.ask([...heard, ...linesOf(input)].join("\n"), { ...caller, signal }),
    );
    // Only now, so that nothing is lost if the asking fails.
    heard.splice(0, count);
    return {
      status: "completed",
      stopReason: "stop",
      text: String(text ?? ""),
      output: undefined,
      usage: { ...noUsage },
      pending: [],
      ...ids,
    };
  }

  return {
    name: options.name,
    call: (input, given = {}) => answer(input, given, idsOf(given)) as never,
    async *streamEvents(input, given = {}): AsyncGenerator<AgentEvent> {
      const ids = idsOf(given);
      yield { type: "agent_start", ...ids };
      let reply: Reply;
      try {
        reply = await answer(input, given, ids);
      } catch (cause) {
        const error = {
          code: cause instanceof BelayError ? cause.code : "turn_failed",
          message: messageOf(cause),
        } as const;
        yield given.signal?.aborted
          ? { type: "agent_end", status: "interrupted", ...ids }
          : { type: "agent_end", status: "failed", error, ...ids };
        return;
      }
      const block = { id: ids.turnId, ...ids };
      yield { type: "text_start", ...block };
      yield { type: "text_delta", delta: reply.text, ...block };
      yield { type: "text_end", ...block };
      yield { type: "agent_result", reply, ...ids };
      yield { type: "agent_end", status: "completed", ...ids };
    },
    async observe(input, caller = {}) {
      closed.signal.throwIfAborted();
      const lines = unread.get(keyOf(caller)) ?? [];
      lines.push(...linesOf(input));
      lines.splice(0, lines.length - MOST_UNREAD);
      unread.set(keyOf(caller), lines);
    },
    close: async () => closed.abort(new BelayError("closed", "The user agent is closed.")),
  };
}
