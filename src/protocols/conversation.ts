import type { Session } from "../core/agent.ts";
import { type InputMessage, textOf } from "../core/message.ts";
import type { Answer, InputRequest } from "../core/permissions.ts";
import { answerTo, typedAnswers } from "./answers.ts";
import { type Difference, difference, lastWords, overlap } from "./history.ts";
import { awaited, type TurnOptions, type TurnOrder } from "./sources.ts";
import type { Runner } from "./turn.ts";

/** A request of a protocol whose clients keep the history themselves. */
export interface Conversation {
  sessionId: string;
  /** Without system messages. */
  messages: InputMessage[];
  options: TurnOptions;
  /** The client always sends the whole history, so a lone message that the session holds is not a new one. */
  whole: boolean;
  /** Answers that came beside the messages. */
  answers?(pending: InputRequest[]): Record<string, Answer>;
}

/** Tool messages that answer what is pending. Any other is the client's copy of a result that the session has. */
export function toolAnswers(pending: InputRequest[], messages: InputMessage[]): Record<string, Answer> {
  const answers: Record<string, Answer> = {};
  for (const message of messages) {
    if (message.role !== "tool") continue;
    const request = pending.find(({ id }) => id === message.toolCallId);
    if (!request) continue;
    const denial: Answer = { decision: "deny", reason: textOf(message.content) };
    answers[request.id] = (message.isError ? undefined : answerTo(request, message.content)) ?? denial;
  }
  return answers;
}

/** The order that continues a suspended turn, if the client's messages answer it. */
export function continuation(
  pending: InputRequest[],
  given: Record<string, Answer>,
  words: InputMessage[],
): Pick<TurnOrder, "input" | "answers"> | undefined {
  if (!Object.keys(given).length) {
    const answers = words.length === 1 ? typedAnswers(pending, textOf(words[0]!.content ?? "")) : undefined;
    return answers && { input: [], answers };
  }
  const passedOver: Answer = { decision: "deny", reason: "The user wrote a new message instead." };
  const rest = words.length ? Object.fromEntries(pending.map(({ id }) => [id, passedOver])) : {};
  return { input: words, answers: { ...rest, ...given } };
}

/** What a kept session should do about a request, so that no message is stored twice. */
export async function orderFor(runner: Runner, conversation: Conversation): Promise<TurnOrder> {
  const { sessionId, messages, options } = conversation;
  const session = runner.session(sessionId);
  const { pending, unheard, repeated } = session ? await compare(session, messages) : recall(runner, conversation);
  const given = { ...toolAnswers(pending, messages), ...conversation.answers?.(pending) };
  const going = continuation(pending, given, lastWords(unheard));
  if (going) return { sessionId, options, ...going };
  if (!session || unheard.length) return { sessionId, options, input: unheard };

  const { turnId } = await session.status();
  const status = turnId === undefined ? "none" : await statusOf(session, turnId);
  // After a failure the message is stored and has no answer, which an empty input asks for.
  if (turnId === undefined || status === "failed" || status === "interrupted") return { sessionId, options, input: [] };
  if (!repeated && status === "completed") return { sessionId, options, input: [] };
  const resent = conversation.whole || messages.some(({ role }) => role === "assistant");
  if (repeated && !resent) return { sessionId, options, input: lastWords(messages) };
  return { sessionId, input: [], watch: { turnId, after: 0, quiet: !repeated } };
}

type Standing = Difference & { pending: InputRequest[] };

async function compare(session: Session, sent: InputMessage[]): Promise<Standing> {
  const { messages, state } = await session.snapshot();
  const pending = state === "suspended" ? await awaited(session) : [];
  const last = messages.at(-1);
  const answered = pending.length > 0 || (last?.role === "assistant" && !last.toolCalls?.length);
  return { pending, ...difference(messages, sent, answered) };
}

function recall(runner: Runner, { sessionId, messages }: Conversation): Standing {
  const note = runner.note(sessionId);
  if (!note) return { pending: [], unheard: messages, repeated: false };
  const words = lastWords(messages);
  // An agent that shows no transcript may not have kept a failed message, so a plain retry reaches it again.
  const heard = overlap(note.unanswered ?? [], words, (count) => count < words.length);
  return { pending: note.pending, unheard: words.slice(heard), repeated: false };
}

const statusOf = (session: Session, turnId: string): Promise<string> =>
  session.peek(turnId).then(
    (reply) => reply?.status ?? "running",
    () => "failed",
  );
