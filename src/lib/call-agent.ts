import type { Agent, CallOptions } from "../core/agent.ts";
import type { ToolContext } from "../core/context.ts";
import type { Reply } from "../core/event.ts";

/**
 * Runs another agent from a tool, as the same user, and gives its answer. Its events and usage count toward this turn.
 *
 * @example
 * return callAgent(translator, "translator", text, ctx, {}); // in a tool's run
 */
export async function callAgent(
  agent: Agent,
  label: string,
  task: string,
  ctx: ToolContext,
  options: CallOptions,
): Promise<string> {
  const { userId, signal, untrusted, auth, definitionLocked } = ctx;
  let reply: Reply<unknown> | undefined;
  let streamed = false;
  const asked = {
    auth,
    ...options,
    userId,
    signal,
    ...(untrusted && { untrusted }),
    ...(definitionLocked && { definitionLocked }),
  };
  for await (const event of agent.streamEvents(task, asked)) {
    streamed = true;
    ctx.children.relay(label, event);
    if (event.type === "agent_result") reply = event.reply;
    if (event.type === "agent_end" && event.status === "failed")
      throw new Error(event.error?.message ?? `${label} failed`);
  }
  // A hand-written agent may do all its work in `call`.
  if (!streamed) reply = await agent.call(task, asked);
  if (reply?.status === "completed") return reply.text;
  if (reply?.status !== "suspended") throw new Error(`${label} stopped before it had an answer`);
  const wanted = reply.pending.map(({ kind, tool }) => `${kind} for ${tool}`).join(", ");
  throw new Error(
    `${label} waits for a person (${wanted}) in its own session ${reply.sessionId}. ${reply.text}`.trim(),
  );
}

/**
 * Whether `value` has the methods of an `Agent`.
 *
 * @example
 * const checkAgent = check.custom("an agent", isAgent);
 */
export function isAgent(value: unknown): value is Agent {
  const { name, call, streamEvents, observe } = Object(value);
  return typeof name === "string" && [call, streamEvents, observe].every((method) => typeof method === "function");
}
