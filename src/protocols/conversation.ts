import type { Session } from "../core/agent.ts";
import { type MessageWithFiles, textOf } from "../core/message.ts";
import { userMessageCounts } from "../core/message-counts.ts";
import type { Answer, InputRequest } from "../core/permissions.ts";
import { hasNoFiles } from "../lib/show-attachments.ts";
import { answerTo, typedAnswers } from "./answers.ts";
import { asSent, type Difference, difference, differenceFromTail, overlap, trailingUserMessages } from "./history.ts";
import type { TurnRunner } from "./turn-runner.ts";
import { pendingRequests, type TurnCommand, type TurnOptions } from "./turn-source.ts";
import { turnStatus } from "./turn-start.ts";

/** How many of the newest messages are read at first. If they do not settle what is new, `GROWTH` times as many are. */
const FIRST_TAIL = 32;
const GROWTH = 8;

/** A request of a protocol whose clients keep the history themselves. */
export interface Conversation {
  sessionId: string;
  /** Without system messages. */
  messages: MessageWithFiles[];
  options: TurnOptions;
  /** The client always sends the whole history, so a single message that the session already holds is a resend. */
  sendsWholeHistory: boolean;
  /** Answers that the request carries outside its messages. */
  answers?(pending: InputRequest[]): Record<string, Answer>;
}

/** The answers in a client's tool messages. Messages for calls that are not pending are copies of stored results. */
export function toolAnswers(pending: InputRequest[], messages: MessageWithFiles[]): Record<string, Answer> {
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

/** The input and answers that continue a suspended turn, if the client's messages answer it. */
export function continuation(
  pending: InputRequest[],
  given: Record<string, Answer>,
  userMessages: MessageWithFiles[],
): Pick<TurnCommand, "input" | "answers"> | undefined {
  if (!Object.keys(given).length) {
    const answers =
      userMessages.length === 1 ? typedAnswers(pending, textOf(userMessages[0]!.content ?? "")) : undefined;
    // An answer is only text, so a file that came with it is passed on as steering.
    return answers && { input: hasNoFiles(userMessages) ? [] : userMessages, answers };
  }
  const superseded: Answer = { decision: "deny", reason: "The user wrote a new message instead." };
  const rest = userMessages.length ? Object.fromEntries(pending.map(({ id }) => [id, superseded])) : {};
  return { input: userMessages, answers: { ...rest, ...given } };
}

/** Decides whether a request starts, continues or only watches a turn, so that no message is stored twice. */
export async function commandFor(runner: TurnRunner, conversation: Conversation): Promise<TurnCommand> {
  const { sessionId, messages, options } = conversation;
  const session = runner.session(sessionId);
  const { pending, newMessages, repeated, isOpening } = session
    ? await compareWithSession(session, messages)
    : compareWithNote(runner, conversation);
  const given = { ...toolAnswers(pending, messages), ...conversation.answers?.(pending) };
  const continued = continuation(pending, given, trailingUserMessages(newMessages));
  if (continued) return { sessionId, options, ...continued };
  if (!session || newMessages.length) return { sessionId, options, input: newMessages };

  const { turnId } = await session.status();
  const status = turnId === undefined ? "none" : await turnStatus(session, turnId);
  // After a failure the message is stored but unanswered. An empty input asks the agent to answer it.
  if (turnId === undefined || status === "failed" || status === "interrupted") return { sessionId, options, input: [] };
  if (!repeated && status === "completed") return { sessionId, options, input: [] };
  const resent = isOpening || conversation.sendsWholeHistory || messages.some(({ role }) => role === "assistant");
  if (repeated && !resent) return { sessionId, options, input: trailingUserMessages(messages) };
  return { sessionId, input: [], watch: { turnId, quiet: !repeated } };
}

type Comparison = Difference & {
  pending: InputRequest[];
  /** The user has written no more than the request holds, so even a client that sends whole histories sends no answer. */
  isOpening?: boolean;
};

/** Compares the client's messages with a Belay session's transcript. */
async function compareWithSession(session: Session, sent: MessageWithFiles[]): Promise<Comparison> {
  for (let last = FIRST_TAIL; ; last *= GROWTH) {
    const snapshot = await session.snapshot({ last });
    const { messages: stored, state } = snapshot;
    const total = userMessageCounts.get(snapshot);
    const messages = asSent(stored, sent);
    const pending = state === "suspended" ? await pendingRequests(session) : [];
    const newest = stored.at(-1);
    const endsWithAnswer = newest?.role === "assistant" && !newest.toolCalls?.length;
    // While a person has the conversation, a message with no answer has not failed.
    const answered = pending.length > 0 || endsWithAnswer || snapshot.handedOff === true;
    const found =
      messages.length < last
        ? difference(messages, sent, answered)
        : (differenceFromTail(messages, sent, answered, { total }) ??
          differenceFromTail(messages, sent, answered, { total, first: await firstUserMessage(session, sent) }));
    const isOpening = stored.length < last && stored.filter(({ role }) => role === "user").length <= sent.length;
    if (found) return { pending, isOpening, ...found };
  }
}

async function firstUserMessage(session: Session, sent: MessageWithFiles[]) {
  for await (const message of session.messages({ images: false })) {
    if (message.role === "user") return asSent([message], sent)[0];
  }
  return undefined;
}

/** For an agent that has no transcript to read: compares with what this process noted about the session. */
function compareWithNote(runner: TurnRunner, { sessionId, messages }: Conversation): Comparison {
  const note = runner.note(sessionId);
  if (!note) return { pending: [], newMessages: messages, repeated: false };
  const userMessages = trailingUserMessages(messages);
  // Such an agent may have dropped a message whose turn failed, so a plain retry sends it again.
  const storedCount = overlap(note.unanswered ?? [], userMessages, (count) => count < userMessages.length);
  return { pending: note.pending, newMessages: userMessages.slice(storedCount), repeated: false };
}
