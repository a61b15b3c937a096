import { type Agent, isBelayAgent, type Session } from "../core/agent.ts";
import { BelayError } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import type { InputMessage } from "../core/message.ts";
import type { InputRequest } from "../core/permissions.ts";
import { HttpError, toHttpError } from "../http/errors.ts";
import type { Binding, Host } from "./binding.ts";
import { createStepBuffer } from "./buffer.ts";
import { createJsonCache } from "./json-cache.ts";
import { awaited, called, type Source, submitted, type TurnOrder } from "./sources.ts";
import { createSteps, isStop, type Step, type Stop } from "./steps.ts";

export interface Turn {
  turnId: string;
  /** For one reader. The last is a `Stop`. The turn goes on whether or not they are read. */
  steps: AsyncIterable<Step>;
  /** Does nothing once the turn has stopped or the server is closing. */
  interrupt(): void;
}

export interface Hooks {
  /** Sees every step, read or not. */
  onStep?(step: Step): void;
  /** Runs before the reader gets the stop. */
  onStop?(stop: Stop): Promise<void> | void;
}

/** What the server has seen of a session of an agent that offers no way to ask. */
export interface Note {
  pending: InputRequest[];
  /** The last user message, if its turn did not complete. */
  unanswered?: InputMessage[];
}

/** One agent, as one caller reaches it. Every protocol runs its turns through this. */
export interface Runner {
  agent: Agent;
  userId: string | undefined;
  logger: Logger | undefined;
  /** `undefined` unless the agent is Belay's own. */
  session(sessionId: string): Session | undefined;
  note(sessionId: string): Note | undefined;
  pending(sessionId: string): Promise<InputRequest[]>;
  start(order: TurnOrder, hooks?: Hooks): Promise<Turn>;
}

export type Runners = (agent: Agent, binding: Binding) => Runner;

export function createRunners({ signal, logger }: Host): Runners {
  const notes = createJsonCache<Note>();
  const running = new Set<AbortController>();
  const closed = (): BelayError => new BelayError("closed", "The server is shutting down. Try again.");
  signal.addEventListener("abort", () => {
    for (const watching of running) watching.abort(closed());
  });
  const warn = (error: unknown): void => logger?.warn({ err: error }, "A protocol could not tidy up after a turn");

  return (agent, { userId, untrusted, admit }) => {
    const noteKey = (sessionId: string): string => JSON.stringify([agent.name, userId ?? null, sessionId]);
    const session: Runner["session"] = (sessionId) =>
      isBelayAgent(agent) ? agent.session({ userId, sessionId, untrusted }) : undefined;

    async function start(order: TurnOrder, hooks: Hooks = {}): Promise<Turn> {
      const { sessionId } = order;
      const own = session(sessionId);
      const release = order.watch ? undefined : await admit?.(agent);
      const watching = new AbortController();
      const leave = (): void => {
        running.delete(watching);
        release?.();
      };
      running.add(watching);
      let source: Source;
      try {
        if (signal.aborted) throw closed();
        source = own
          ? await submitted(own, order, watching.signal)
          : called(agent, { userId, sessionId, untrusted }, order, watching.signal);
      } catch (error) {
        leave();
        throw error;
      }

      const buffer = createStepBuffer();
      const pass = (step: Step): void => {
        hooks.onStep?.(step);
        buffer.push(step);
      };

      async function follow(): Promise<Stop> {
        const continued = Boolean(order.answers || order.watch?.quiet);
        const steps = createSteps({ sessionId, turnId: source.turnId, continued });
        for await (const event of source.events) steps.read(event).forEach(pass);
        const last = steps.finish();
        last.slice(0, -1).forEach(pass);
        return last.at(-1) as Stop;
      }

      void follow()
        .catch((error): Stop => ({ type: "failure", refusal: toHttpError(ownError(error), logger) }))
        .then(async (stop) => {
          leave();
          if (!own) notes.set(noteKey(sessionId), noteOf(order, stop));
          try {
            await hooks.onStop?.(stop);
          } finally {
            buffer.push(stop);
          }
        })
        .catch(warn);

      return {
        turnId: source.turnId,
        steps: buffer,
        interrupt() {
          if (running.has(watching) && !signal.aborted) source.interrupt().catch(warn);
        },
      };
    }

    const note: Runner["note"] = (sessionId) => notes.get(noteKey(sessionId));
    const pending: Runner["pending"] = async (sessionId) => {
      const own = session(sessionId);
      return own ? awaited(own) : (note(sessionId)?.pending ?? []);
    };
    return { agent, userId, logger, session, note, pending, start };
  };
}

/** An agent may throw its provider's error, whose status and text are not for this server's clients. */
const ownError = (error: unknown): Error =>
  error instanceof BelayError ? error : new Error("The agent threw", { cause: error });

function noteOf(order: TurnOrder, stop: Stop): Note {
  if (stop.type === "reply" && stop.reply.status !== "interrupted") return { pending: stop.reply.pending };
  return { pending: [], unanswered: order.input.filter(({ role }) => role === "user").slice(-1) };
}

/** Reads a turn to its stop. */
export async function stopOf(turn: Turn, onStep?: (step: Step) => void): Promise<Stop> {
  for await (const step of turn.steps) {
    if (isStop(step)) return step;
    onStep?.(step);
  }
  throw new HttpError("internal", "The turn's steps were read twice.");
}

export function onAbort(signal: AbortSignal, act: () => void): void {
  if (signal.aborted) act();
  else signal.addEventListener("abort", act, { once: true });
}
