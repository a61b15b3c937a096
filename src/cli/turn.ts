import type { BelayAgent, CallOptions, Session } from "../core/agent.ts";
import { BelayError } from "../core/errors.ts";
import type { AgentEvent, Reply, StopReason } from "../core/event.ts";
import { type InputWithFiles, textOf } from "../core/message.ts";
import { EMPTY_REPLY } from "../core/model.ts";
import type { Invocation } from "./arguments.ts";
import { describeFile } from "./attachments.ts";
import { EXIT, note, print, stdoutClosed, UsageError } from "./output.ts";
import { listenForSignIn } from "./sign-in.ts";
import { waitForStopSignal } from "./signals.ts";
import { stepText } from "./step-text.ts";
import { howToAnswer } from "./suggested-commands.ts";
import { escapeControls, oneLine } from "./terminal-text.ts";

/** Why an answer may be incomplete. */
export const STOP_EXPLANATIONS: Record<StopReason, string | undefined> = {
  stop: undefined,
  length: "The answer was cut at the model's output limit (maxOutputTokens).",
  refusal: "The model refused.",
  max_iters: "The turn reached its limit of steps (maxIters).",
  budget: "The turn spent its budget.",
  stuck: "The turn was stopped because it kept repeating one call.",
};

/** The session that `--session` or `--continue` names, if either does. */
export async function chosenSession(agent: BelayAgent, { values, switches }: Invocation): Promise<string | undefined> {
  if (!switches.has("continue")) return values.session;
  if (values.session) throw new UsageError("Give --session or --continue, not both.");
  const [latest] = await agent.sessions({ userId: values.user, limit: 1 });
  if (!latest) note("There is no session to continue, so this is a new one.");
  return latest?.sessionId;
}

export function progressOf(event: AgentEvent): string | undefined {
  switch (event.type) {
    case "tool_call_end":
      return `→ ${oneLine(`${event.name} ${JSON.stringify(event.args)}`, 160)}`;
    case "tool_result_end":
      return event.isError ? `✗ ${oneLine(`${event.name}: ${textOf(event.content)}`, 160)}` : undefined;
    case "step":
      if (event.status === "started") return `  · ${stepText(event)}`;
      return event.status === "failed" && !event.dropped ? `  ✗ ${stepText(event)}` : undefined;
    case "model_retry":
      return `Trying again: ${oneLine(event.reason, 160)}`;
    default:
      return undefined;
  }
}

export interface StopWatcher {
  signal: AbortSignal;
  /** The exit code for whatever stopped the command. */
  code(): number;
}

/** Aborts on Ctrl-C, on SIGTERM, and when no one reads the output any more. */
export function watchForStop(): StopWatcher {
  const asked = new AbortController();
  let code: number = EXIT.EPIPE;
  void waitForStopSignal().then((signal) => {
    code = EXIT[signal];
    asked.abort();
  });
  stdoutClosed.addEventListener("abort", () => asked.abort());
  return { signal: asked.signal, code: () => code };
}

/** One line that names the reply's sources, if it has any. */
export function sourcesText({ sources }: Reply<unknown>): string | undefined {
  const names = sources?.map(({ path, page }) => (page ? `${path} (page ${page})` : path));
  return names && oneLine(`Sources: ${names.join(", ")}`, 1000);
}

/** A turn that ran one tool has no text, and its answer is the tool's value. */
export function printAnswer({ text, output }: Reply<unknown>): void {
  const answer = text || (typeof output === "string" ? output : JSON.stringify(output));
  if (answer) print(answer.replace(/\n$/, ""));
}

/** Prints a turn's answer, or with `--json` its events. Rejects if it failed; gives nothing if it was aborted. */
export async function printTurn(
  events: AsyncIterable<AgentEvent>,
  { switches }: Invocation,
): Promise<Reply<unknown> | undefined> {
  let reply: Reply<unknown> | undefined;
  for await (const event of events) {
    if (switches.has("json")) print(JSON.stringify(event));
    else if (!switches.has("quiet")) {
      const progress = progressOf(event);
      if (progress) note(progress);
    }
    if (event.type === "agent_result") reply = event.reply;
    if (event.type === "agent_end" && event.status === "failed") {
      throw new BelayError(event.error?.code ?? "turn_failed", event.error?.message ?? "The turn failed.");
    }
  }
  if (reply?.status !== "completed") return reply;
  if (!switches.has("json")) printAnswer(reply);
  const sources = sourcesText(reply);
  if (sources && !switches.has("json") && !switches.has("quiet")) note(sources);
  const why = STOP_EXPLANATIONS[reply.stopReason];
  if (why) note(why);
  return reply;
}

/** The session's events after `after`, until its turn stops again. */
async function* untilNextStop(session: Session, after: number, signal: AbortSignal): AsyncIterable<AgentEvent> {
  for await (const event of session.events({ after, signal })) {
    yield event;
    if (event.type === "agent_end") return;
  }
}

/** While the turn waits only for sign-ins whose callback this process can take, prints the link and follows the turn. */
export async function followSignIns(
  agent: BelayAgent,
  stopped: Reply<unknown> | undefined,
  invocation: Invocation,
  signal: AbortSignal,
  readTurn: typeof printTurn = printTurn,
): Promise<Reply<unknown> | undefined> {
  let reply = stopped;
  while (reply?.status === "suspended" && reply.pending.every(({ kind }) => kind === "authorization")) {
    const [request] = reply.pending;
    const listener = request && (await listenForSignIn(agent, request));
    if (!request || !listener) break;
    try {
      const session = agent.session({ userId: invocation.values.user, sessionId: reply.sessionId });
      const { seq } = await session.snapshot({ last: 1 });
      note(escapeControls(`Open this link to sign in to ${request.args.server}. Ctrl-C stops waiting.`));
      note(`\n  ${escapeControls(request.args.url)}\n`);
      reply = await readTurn(untilNextStop(session, seq, signal), invocation);
    } finally {
      await listener.close();
    }
  }
  return reply;
}

export function reportSuspended(reply: Pick<Reply, "pending" | "sessionId">, invocation: Invocation): number {
  for (const request of reply.pending) note(`\n${howToAnswer(request, reply.sessionId, invocation)}`);
  if (invocation.values.store === "memory")
    note("\nA memory store ends with this command: use a file to answer later.");
  return EXIT.suspended;
}

/** The engine has warned of it. A user's own `Model` may mean its silence, and is not corrected for it. */
function gaveNoAnswer(agent: BelayAgent, { text, stopReason, output }: Reply<unknown>): boolean {
  const wasEmpty = agent.corrections?.().some(({ kind }) => kind === EMPTY_REPLY) ?? false;
  return wasEmpty && !text && stopReason === "stop" && output === undefined;
}

/** Runs one turn as a whole command does, and gives the exit code. */
export async function runTurn(
  agent: BelayAgent,
  input: InputWithFiles,
  options: CallOptions,
  invocation: Invocation,
): Promise<number> {
  const { signal, code } = watchForStop();
  const reply = await printTurn(agent.streamEvents(input, { ...options, signal }), invocation)
    .then((stopped) => followSignIns(agent, stopped, invocation, signal))
    .catch((error) => {
      if (!signal.aborted) throw error;
    });
  for (const file of reply?.files ?? []) note(describeFile(file, agent, { ...options, sessionId: reply?.sessionId }));
  if (reply?.status === "completed") return gaveNoAnswer(agent, reply) ? EXIT.failed : EXIT.done;
  if (reply?.status === "suspended") return reportSuspended(reply, invocation);
  if (!stdoutClosed.aborted) note("Interrupted.");
  return signal.aborted ? code() : EXIT.failed;
}
