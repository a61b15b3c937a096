import { type Agent, isBelayAgent, type Session } from "../core/agent.ts";
import { BelayError } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import type { MessageWithFiles } from "../core/message.ts";
import type { InputRequest } from "../core/permissions.ts";
import { HttpError, toHttpError } from "../http/errors.ts";
import type { CallerContext, ProtocolOptions } from "./context.ts";
import type { LinkFile } from "./files.ts";
import { createJsonCache } from "./json-cache.ts";
import { createTurnBuffer } from "./turn-buffer.ts";
import { createEventNormalizer, isStop, type TurnEvent, type TurnStop } from "./turn-events.ts";
import { callAgent, pendingRequests, submitTurn, type TurnCommand, type TurnSource } from "./turn-source.ts";

export interface Turn {
  turnId: string;
  /** For one reader. The last event is a `TurnStop`. The turn runs whether or not they are read. */
  events: AsyncIterable<TurnEvent>;
  /** Does nothing once the turn has stopped or the server is closing. */
  interrupt(): void;
}

export interface TurnHooks {
  /** Sees every event before the stop, whether or not the client reads it. */
  onEvent?(event: TurnEvent): void;
  /** Runs before the reader gets the stop. */
  onStop?(stop: TurnStop): Promise<void> | void;
}

/** What the server remembers about a session of an agent that is not Belay's, since it cannot be asked. */
export interface SessionNote {
  pending: InputRequest[];
  /** The last user message, if its turn did not complete. */
  unanswered?: MessageWithFiles[];
}

/** Runs one agent's turns for one caller. Every protocol uses it. */
export interface TurnRunner {
  linkFile: LinkFile;
  agent: Agent;
  userId: string | undefined;
  logger: Logger | undefined;
  /** `undefined` unless the agent is Belay's own. */
  session(sessionId: string): Session | undefined;
  note(sessionId: string): SessionNote | undefined;
  pending(sessionId: string): Promise<InputRequest[]>;
  start(command: TurnCommand, hooks?: TurnHooks): Promise<Turn>;
}

export type RunnerFactory = (agent: Agent, caller: CallerContext) => TurnRunner;

export function createRunnerFactory({ signal, logger }: ProtocolOptions): RunnerFactory {
  const notes = createJsonCache<SessionNote>();
  const running = new Set<AbortController>();
  const closed = (): BelayError => new BelayError("closed", "The server is shutting down. Try again.");
  signal.addEventListener("abort", () => {
    for (const watching of running) watching.abort(closed());
  });
  const warn = (error: unknown): void => logger?.warn({ err: error }, "A protocol could not tidy up after a turn");

  return (agent, { userId, untrusted, auth, definitionLocked, maySend, acquireTurn, admitInput, fileUrl }) => {
    const caller = { userId, untrusted, ...(auth && { auth }), ...(definitionLocked && { definitionLocked }) };
    const noteKey = (sessionId: string): string => JSON.stringify([agent.name, userId ?? null, sessionId]);
    const session: TurnRunner["session"] = (sessionId) =>
      isBelayAgent(agent) ? agent.session({ ...caller, sessionId }) : undefined;

    async function start(given: TurnCommand, hooks: TurnHooks = {}): Promise<Turn> {
      const command = allowedCommand(given, maySend);
      const { sessionId } = command;
      const belaySession = session(sessionId);
      const release = command.watch ? undefined : await acquireTurn?.(agent);
      const watching = new AbortController();
      const cleanUp = (): void => {
        running.delete(watching);
        release?.();
      };
      running.add(watching);
      let source: TurnSource;
      try {
        if (signal.aborted) throw closed();
        if (belaySession) {
          const submit = () => submitTurn(belaySession, command, watching.signal);
          source = await (admitInput && !command.watch ? admitInput(command, submit) : submit());
        } else source = callAgent(agent, { ...caller, sessionId }, command, watching.signal);
      } catch (error) {
        cleanUp();
        throw error;
      }

      const buffer = createTurnBuffer();
      const emit = (event: TurnEvent): void => {
        hooks.onEvent?.(event);
        buffer.push(event);
      };

      async function follow(): Promise<TurnStop> {
        const continued = Boolean(command.answers || command.watch?.quiet);
        const normalizer = createEventNormalizer({ sessionId, turnId: source.turnId, continued });
        for await (const event of source.events) normalizer.read(event).forEach(emit);
        const last = normalizer.finish();
        last.slice(0, -1).forEach(emit);
        return last.at(-1) as TurnStop;
      }

      void follow()
        .catch((error): TurnStop => ({ type: "failure", error: toHttpError(wrapAgentError(error), logger) }))
        .then(async (stop) => {
          cleanUp();
          if (!belaySession) notes.set(noteKey(sessionId), noteOf(command, stop));
          try {
            await hooks.onStop?.(stop);
          } finally {
            buffer.push(stop);
          }
        })
        .catch(warn);

      return {
        turnId: source.turnId,
        events: buffer,
        interrupt() {
          if (running.has(watching) && !signal.aborted) source.interrupt().catch(warn);
        },
      };
    }

    const note: TurnRunner["note"] = (sessionId) => notes.get(noteKey(sessionId));
    const pending: TurnRunner["pending"] = async (sessionId) => {
      const belaySession = session(sessionId);
      return belaySession ? pendingRequests(belaySession) : (note(sessionId)?.pending ?? []);
    };
    const linkFile: LinkFile = (sessionId, file) => ({ ...file, url: fileUrl?.(agent, sessionId, file.path) });
    return { agent, userId, logger, session, note, pending, start, linkFile };
  };
}

function allowedCommand(command: TurnCommand, maySend: CallerContext["maySend"]): TurnCommand {
  if (!maySend.args && Object.values(command.answers ?? {}).some((answer) => "args" in answer)) {
    throw new BelayError("forbidden", "Changing the arguments of your own call needs a trusted key.");
  }
  if (!command.options) return command;
  const options = { ...command.options };
  if (!maySend.instructions) delete options.instructions;
  if (!maySend.tools) delete options.tools;
  return { ...command, options };
}

/** Wraps an agent's own error, such as its provider's, so that clients do not see its status or text. */
const wrapAgentError = (error: unknown): Error =>
  error instanceof BelayError ? error : new Error("The agent threw", { cause: error });

function noteOf(command: TurnCommand, stop: TurnStop): SessionNote {
  if (stop.type === "reply" && stop.reply.status !== "interrupted") return { pending: stop.reply.pending };
  return { pending: [], unanswered: command.input.filter(({ role }) => role === "user").slice(-1) };
}

/** Reads a turn to its stop. */
export async function stopOf(turn: Turn, onEvent?: (event: TurnEvent) => void): Promise<TurnStop> {
  for await (const event of turn.events) {
    if (isStop(event)) return event;
    onEvent?.(event);
  }
  throw new HttpError("internal", "The turn's events were read twice.");
}

export function onAbort(signal: AbortSignal, act: () => void): void {
  if (signal.aborted) act();
  else signal.addEventListener("abort", act, { once: true });
}
