import { randomUUID } from "node:crypto";
import type { Agent, Session, SessionIds } from "../core/agent.ts";
import { checkInput } from "../core/check-only.ts";
import { BelayError } from "../core/errors.ts";
import type { AgentEvent, Reply } from "../core/event.ts";
import type { JsonSchema } from "../core/json.ts";
import type { MessageWithFiles } from "../core/message.ts";
import type { Answer, InputRequest } from "../core/permissions.ts";
import type { ExternalTool } from "../core/tool.ts";
import { showAttachments } from "../lib/show-attachments.ts";
import { hasStopped, seqBeforeTurn, turnStatus } from "./turn-start.ts";

export interface TurnOptions {
  output?: JsonSchema;
  instructions?: string;
  tools?: ExternalTool[];
  extra?: unknown;
  messageId?: string;
}

/** What a protocol asks of a turn: start one, continue a suspended one, or only watch one. */
export interface TurnCommand {
  sessionId: string;
  input: MessageWithFiles[];
  options?: TurnOptions;
  /** Continues the suspended turn, which reads any input as steering. */
  answers?: Record<string, Answer>;
  /** Starts nothing, and reads a Belay agent's turn from its start. With `quiet`, only how it stops. */
  watch?: { turnId: string; quiet?: boolean };
  /** Continues the last turn, which failed, and reads it from its start. */
  resume?: boolean;
  requestId?: string;
  /** Throws `UsedRequestId` if the `requestId` has started a turn before, in place of reading that turn. */
  onlyIfNew?: boolean;
  /** Runs once the limits and guardrails have accepted the input, just before it is submitted. */
  prepare?(): Promise<void>;
  /** The session is known to be new, which saves a read. */
  fresh?: boolean;
}

export class UsedRequestId extends Error {}

export interface TurnSource {
  turnId: string;
  /** The turn's events, up to its next stop. */
  events: AsyncIterable<AgentEvent>;
  interrupt(): Promise<void>;
}

/** A Belay agent's turn is submitted and watched, so it is durable and runs wherever there is a worker. */
export async function submitTurn(session: Session, command: TurnCommand, signal: AbortSignal): Promise<TurnSource> {
  const { turnId, after } = await begin(session, command);

  /** Whether the turn still waits for these requests. The log also holds suspensions that were answered since. */
  async function isStillSuspended(reply: Reply<unknown>): Promise<boolean> {
    if (reply.pending.some(({ id }) => command.answers && Object.hasOwn(command.answers, id))) return false;
    const waiting = new Set((await session.pending()).map(({ id }) => id));
    return reply.pending.every(({ id }) => waiting.has(id));
  }

  async function* events(): AsyncIterable<AgentEvent> {
    let skipping = false;
    for await (const event of session.events({ after, signal })) {
      if (event.turnId !== turnId) continue;
      if (command.watch?.quiet && event.type !== "agent_result" && event.type !== "agent_end") continue;
      if (event.type === "agent_result" && event.reply.status === "suspended")
        skipping = !(await isStillSuspended(event.reply));
      else if ((command.watch || command.resume) && earlyEnd(event))
        skipping = earlyEnd(event) !== (await turnStatus(session, turnId));
      if (!skipping) yield event;
      if (event.type !== "agent_end") continue;
      if (!skipping) return;
      skipping = false;
    }
    throw new BelayError(
      "closed",
      `The stream ended before the turn did. Its session, ${session.sessionId}, has the rest.`,
    );
  }

  return { turnId, events: events(), interrupt: () => session.interrupt(turnId) };
}

/** An interruption or a failure. A turn that is read from its start may have been resumed after one. */
function earlyEnd(event: AgentEvent): "interrupted" | "failed" | undefined {
  if (event.type === "agent_result" && event.reply.status === "interrupted") return "interrupted";
  return event.type === "agent_end" && event.error ? "failed" : undefined;
}

/** What the current turn waits for. A background child's requests are left out, since no turn here waits on them. */
export async function pendingRequests(session: Session): Promise<InputRequest[]> {
  const { state, turnId } = await session.status();
  if (state !== "suspended" || !turnId) return [];
  const reply = await session.peek(turnId);
  return reply?.pending ?? [];
}

/** Starts or continues the turn as asked. Returns its id, and the commit after which its events are read. */
async function begin(session: Session, command: TurnCommand): Promise<{ turnId: string; after: number }> {
  const watched = command.watch?.turnId;
  if (watched) return { turnId: watched, after: await seqBeforeTurn(session, watched) };
  if (command.resume) {
    const { turnId } = await session.resume();
    return { turnId, after: await seqBeforeTurn(session, turnId) };
  }
  return command.answers ? respond(session, command) : submit(session, command);
}

async function submit(session: Session, command: TurnCommand): Promise<{ turnId: string; after: number }> {
  if (command.prepare) {
    await checkInput(session, command.input, command.options);
    await command.prepare();
  }
  const before = command.fresh ? undefined : await session.status();
  const { turnId } = await session.submit(command.input, { ...command.options, requestId: command.requestId });
  if (!before) return { turnId, after: 0 };
  const known = turnId === before.turnId || (command.requestId !== undefined && (await hasStopped(session, turnId)));
  if (known && command.onlyIfNew) throw new UsedRequestId();
  if (known) return { turnId, after: await seqBeforeTurn(session, turnId) };
  // The client ignored the pending question. As in a direct call, its new input interrupts the waiting turn.
  if (before.state === "suspended") await session.interrupt(before.turnId);
  return { turnId, after: before.seq };
}

/** The session refuses these too, but only after the input and the other answers of the request have been stored. */
async function refuseAnswersForOthers(session: Session, answers: Record<string, Answer>): Promise<void> {
  for (const { id, tool, by } of await session.pending()) {
    const answer = Object.hasOwn(answers, id) ? answers[id] : undefined;
    if (!by || !answer || ("decision" in answer && answer.decision === "deny")) continue;
    throw new BelayError(
      "forbidden",
      `${tool} waits for someone with the role ${by.join(" or ")}. You may only deny it.`,
    );
  }
}

async function respond(session: Session, command: TurnCommand): Promise<{ turnId: string; after: number }> {
  const { turnId, seq } = await session.status();
  if (turnId === undefined) throw new BelayError("not_found", "Nothing in this session waits for an answer.");
  await refuseAnswersForOthers(session, command.answers ?? {});
  if (command.input.length) await session.steer(command.input);
  for (const [id, answer] of Object.entries(command.answers ?? {})) await session.respond(id, answer);
  return { turnId, after: seq };
}

/** Any other agent runs the turn here, through the `Agent` interface alone. */
export function callAgent(agent: Agent, ids: SessionIds, command: TurnCommand, closing: AbortSignal): TurnSource {
  const interruption = new AbortController();
  const { signal } = interruption;
  const turn = { sessionId: command.sessionId, turnId: randomUUID() };
  const options = { ...command.options, ...ids, signal, ...(command.answers && { answers: command.answers }) };
  const [only, ...others] = command.input;
  // A single user message is passed as plain content, because a hand-written agent may accept nothing else.
  const given = only?.role === "user" && !only.name && !others.length ? only.content : command.input;

  async function* agentEvents(): AsyncIterable<AgentEvent> {
    const { input } = await showAttachments(given);
    let noEvents = true;
    for await (const event of agent.streamEvents(input, options)) {
      noEvents = false;
      yield event;
    }
    if (noEvents && !signal.aborted) yield { ...turn, type: "agent_result", reply: await agent.call(input, options) };
  }

  /** Ends on an interruption even if the agent ignores its signal. */
  async function* events(): AsyncIterable<AgentEvent> {
    const iterator = agentEvents()[Symbol.asyncIterator]();
    let stopWaiting = (): void => {};
    signal.addEventListener("abort", () => stopWaiting());
    closing.addEventListener("abort", () => interruption.abort());
    try {
      while (!signal.aborted) {
        const next = await new Promise<IteratorResult<AgentEvent> | undefined>((resolve, reject) => {
          stopWaiting = () => resolve(undefined);
          iterator.next().then(resolve, (error) => (signal.aborted ? stopWaiting() : reject(error)));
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
