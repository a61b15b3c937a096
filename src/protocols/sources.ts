import { randomUUID } from "node:crypto";
import type { Agent, Session, SessionIds } from "../core/agent.ts";
import { BelayError } from "../core/errors.ts";
import type { AgentEvent, Reply } from "../core/event.ts";
import type { JsonSchema } from "../core/json.ts";
import type { InputMessage } from "../core/message.ts";
import type { Answer, InputRequest } from "../core/permissions.ts";
import type { ExternalTool } from "../core/tool.ts";

export interface TurnOptions {
  output?: JsonSchema;
  instructions?: string;
  tools?: ExternalTool[];
  extra?: unknown;
}

export interface TurnOrder {
  sessionId: string;
  input: InputMessage[];
  options?: TurnOptions;
  /** Continues the suspended turn, which reads any input as steering. */
  answers?: Record<string, Answer>;
  /** Starts nothing, and reads a turn of a Belay agent from that commit on; if `quiet`, only its stop. */
  watch?: { turnId: string; after: number; quiet?: boolean };
  requestId?: string;
  /** The session is known not to exist, which spares a read. */
  fresh?: boolean;
}

export interface Source {
  turnId: string;
  /** The turn's events, up to its next stop. */
  events: AsyncIterable<AgentEvent>;
  interrupt(): Promise<void>;
}

/** A Belay agent's turn is submitted and watched, so it is durable and runs wherever there is a worker. */
export async function submitted(session: Session, order: TurnOrder, signal: AbortSignal): Promise<Source> {
  const { turnId, after } = order.watch ?? (await (order.answers ? respond : submit)(session, order));

  /** Whether a suspension still holds, and is not one that an answer has ended since. */
  async function holds(reply: Reply<unknown>): Promise<boolean> {
    if (reply.pending.some(({ id }) => order.answers && Object.hasOwn(order.answers, id))) return false;
    const waiting = new Set((await session.pending()).map(({ id }) => id));
    return reply.pending.every(({ id }) => waiting.has(id));
  }

  async function* events(): AsyncIterable<AgentEvent> {
    let passing = false;
    for await (const event of session.events({ after, signal })) {
      if (event.turnId !== turnId) continue;
      if (order.watch?.quiet && event.type !== "agent_result" && event.type !== "agent_end") continue;
      if (event.type === "agent_result" && event.reply.status === "suspended") passing = !(await holds(event.reply));
      else if (order.watch && endsEarly(event)) passing = !(await hasStopped(session, turnId));
      if (!passing) yield event;
      if (event.type !== "agent_end") continue;
      if (!passing) return;
      passing = false;
    }
    throw new BelayError(
      "closed",
      `The stream ended before the turn did. Its session, ${session.sessionId}, has the rest.`,
    );
  }

  return { turnId, events: events(), interrupt: () => session.interrupt(turnId) };
}

/** A turn that is read from its start may have been resumed since such an end. */
const endsEarly = (event: AgentEvent): boolean =>
  event.type === "agent_result" ? event.reply.status === "interrupted" : event.type === "agent_end" && !!event.error;

/** What the current turn waits for. A background child's requests are left out, since no turn here waits on them. */
export async function awaited(session: Session): Promise<InputRequest[]> {
  const { state, turnId } = await session.status();
  return state === "suspended" && turnId ? ((await session.peek(turnId))?.pending ?? []) : [];
}

async function submit(session: Session, order: TurnOrder): Promise<{ turnId: string; after: number }> {
  const before = order.fresh ? undefined : await session.status();
  const { turnId } = await session.submit(order.input, { ...order.options, requestId: order.requestId });
  if (!before) return { turnId, after: 0 };
  const known = turnId === before.turnId || (order.requestId !== undefined && (await hasStopped(session, turnId)));
  if (known) return { turnId, after: 0 };
  // These clients cannot queue behind a question that they have passed over, so new input takes over as a call does.
  if (before.state === "suspended") await session.interrupt(before.turnId);
  return { turnId, after: before.seq };
}

const hasStopped = (session: Session, turnId: string): Promise<boolean> =>
  session.peek(turnId).then(Boolean, () => true);

async function respond(session: Session, order: TurnOrder): Promise<{ turnId: string; after: number }> {
  const { turnId, seq } = await session.status();
  if (turnId === undefined) throw new BelayError("not_found", "Nothing in this session waits for an answer.");
  if (order.input.length) await session.steer(order.input);
  for (const [id, answer] of Object.entries(order.answers ?? {})) await session.respond(id, answer);
  return { turnId, after: seq };
}

/** Any other agent runs the turn here, through the `Agent` interface alone. */
export function called(agent: Agent, ids: SessionIds, order: TurnOrder, closing: AbortSignal): Source {
  const interruption = new AbortController();
  const { signal } = interruption;
  const turn = { sessionId: order.sessionId, turnId: randomUUID() };
  const options = { ...order.options, ...ids, signal, ...(order.answers && { answers: order.answers }) };
  const [only, ...others] = order.input;
  // The simplest form that says the same, since an agent written by hand may read no other.
  const input = only?.role === "user" && !only.name && !others.length ? only.content : order.input;

  async function* own(): AsyncIterable<AgentEvent> {
    let silent = true;
    for await (const event of agent.streamEvents(input, options)) {
      silent = false;
      yield event;
    }
    if (silent && !signal.aborted) yield { ...turn, type: "agent_result", reply: await agent.call(input, options) };
  }

  /** Ends on an interruption even if the agent ignores its signal. */
  async function* events(): AsyncIterable<AgentEvent> {
    const iterator = own()[Symbol.asyncIterator]();
    let giveUp = (): void => {};
    signal.addEventListener("abort", () => giveUp());
    closing.addEventListener("abort", () => interruption.abort());
    try {
      while (!signal.aborted) {
        const next = await new Promise<IteratorResult<AgentEvent> | undefined>((resolve, reject) => {
          giveUp = () => resolve(undefined);
          iterator.next().then(resolve, (error) => (signal.aborted ? giveUp() : reject(error)));
        });
        if (next?.done) return;
        if (next) yield next.value;
      }
      closing.throwIfAborted();
      yield { ...turn, type: "agent_end", status: "interrupted" };
    } finally {
      iterator.return?.().catch(() => {});
    }
  }

  return { turnId: turn.turnId, events: events(), interrupt: async () => interruption.abort() };
}
