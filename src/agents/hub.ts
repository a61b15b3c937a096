import type { Agent, CallOptions, OutputOf } from "../core/agent.ts";
import type { Caller } from "../core/context.ts";
import { BelayError } from "../core/errors.ts";
import type { Reply } from "../core/event.ts";
import type { Input } from "../core/message.ts";
import type { Schema } from "../core/schema.ts";
import { fields, id, listOf, refuse } from "../lib/check.ts";
import { isBlank } from "../lib/text.ts";
import { checkAgent } from "./as-tool.ts";

export interface MsgHub {
  readonly sessionId: string;
  /**
   * Lets one agent speak, and has the others observe its answer under its name. Only the speaker sees `input`.
   *
   * @example
   * const reply = await hub.call(critic, "Answer the last point.");
   */
  call<S extends Schema | undefined = undefined>(
    agent: Agent,
    input?: Input,
    options?: Omit<CallOptions<S>, keyof Caller>,
  ): Promise<Reply<OutputOf<S>>>;
  /**
   * Has every agent observe `input`.
   *
   * @example
   * await hub.broadcast("The topic is the March rates.");
   */
  broadcast(input: Input): Promise<void>;
}

/**
 * A conversation among agents. Each keeps it in a session of its own.
 *
 * @example
 * const hub = createMsgHub([buyer, seller]);
 * await hub.broadcast("Agree on a price.");
 * await hub.call(buyer);
 */
export function createMsgHub(agents: Agent[], caller: Caller = {}): MsgHub {
  const problems = [...listOf(checkAgent)(agents, ["agents"]), ...fields({ userId: id, sessionId: id })(caller, [])];
  for (const [index, { name }] of (problems.length ? [] : agents).entries()) {
    if (agents.findIndex((other) => other.name === name) === index) continue;
    problems.push({
      path: ["agents", index],
      message: `is a second one named ${name}; the others could not tell them apart`,
    });
  }
  refuse("invalid_config", "The hub cannot be made", problems);

  const members = [...agents];
  const ids = { userId: caller.userId, sessionId: caller.sessionId ?? `hub-${crypto.randomUUID()}` };
  const tell = async (listeners: Agent[], input: Input) =>
    void (await Promise.all(listeners.map((agent) => agent.observe(input, ids))));

  return {
    sessionId: ids.sessionId,
    broadcast: (input) => tell(members, input),
    async call(speaker, input = [], options) {
      const others = members.filter(({ name }) => name !== speaker?.name);
      if (others.length === members.length) {
        throw new BelayError(
          "invalid_input",
          `That agent is not in this hub, which has ${members.map(({ name }) => name).join(", ")}.`,
        );
      }
      const reply = await speaker.call(input, { ...options, ...ids });
      const said = reply.output !== undefined && isBlank(reply.text) ? JSON.stringify(reply.output) : reply.text;
      if (reply.status === "completed" && !isBlank(said))
        await tell(others, [{ role: "user", name: speaker.name, content: said }]);
      return reply as never;
    },
  };
}
