import type { Session } from "../../core/agent.ts";
import { BelayError } from "../../core/errors.ts";
import type { MessageWithFiles } from "../../core/message.ts";
import { clip } from "../../lib/text.ts";
import { holdsMessage } from "../history.ts";
import {
  commandToRedo,
  findTurn,
  type MessageTurn,
  messageIdOf,
  startIfNew,
  withdrawIfUnread,
} from "../message-turns.ts";
import type { Turn, TurnRunner } from "../turn-runner.ts";
import type { TurnCommand } from "../turn-source.ts";
import { turnStatus } from "../turn-start.ts";
import { answersIn, historyOf, type UiRequest, userMessageOf } from "./request.ts";

export interface Started {
  turn: Turn;
  /** The events begin where the page's copy of the answer ends, and not at the turn's start. */
  isContinued?: boolean;
}

const doesNotFit = (messageId: string): BelayError =>
  new BelayError(
    "conflict",
    `The message "${clip(messageId, 80)}" belongs to no turn of this chat that can be continued or done again. Load the chat's messages again.`,
  );

const imagesOf = ({ content }: Pick<MessageWithFiles, "content">): string =>
  Array.isArray(content) ? content.map((part) => (part.type === "image" ? part.url : "")).join("") : "";

/** Reads a turn from its start. The session's last turn is tried again if it failed. */
async function repeatTurn(runner: TurnRunner, session: Session, turnId: string): Promise<Started> {
  const isLast = (await session.status()).turnId === turnId;
  const how = isLast && (await turnStatus(session, turnId)) === "failed" ? { resume: true } : { watch: { turnId } };
  return { turn: await runner.start({ sessionId: session.sessionId, input: [], ...how }) };
}

/** For a request that ends with the assistant's message, whose id is its turn's. */
async function continueTurn(runner: TurnRunner, { sessionId, last, messageId, options }: UiRequest): Promise<Started> {
  // The page has answered a request of an earlier turn, and would add the stream to that turn's message.
  if (messageId !== undefined && messageId !== last.id) throw doesNotFit(messageId);
  const session = runner.session(sessionId);
  // A model may use a call's id again, so an old page must not answer a later turn's request.
  if (session && (await session.status()).turnId !== last.id) throw doesNotFit(last.id);
  const answers = answersIn(last, await runner.pending(sessionId));
  if (Object.keys(answers).length) {
    return { turn: await runner.start({ sessionId, input: [], options, answers }), isContinued: true };
  }
  if (!session) throw doesNotFit(last.id);
  // The answers were sent before, or were given elsewhere.
  return repeatTurn(runner, session, last.id);
}

/** Whether a message that the session lacks comes right after its last turn, as one does whose request was lost. */
async function followsLastTurn(session: Session, { earlier, last, messageId }: UiRequest): Promise<boolean> {
  const latest = await findTurn(session, () => true);
  if (!latest) return true;
  // It was read in the middle of that turn.
  if (last.id.startsWith(`${latest.turnId}-`)) return false;
  // A page may be set to send only its last message.
  if (!earlier.length && messageId === undefined) return true;
  return earlier.some(({ id }) => id === latest.turnId || id === latest.messageId);
}

async function startMessage(runner: TurnRunner, session: Session, request: UiRequest): Promise<Started> {
  const { sessionId, earlier, last, options, regenerate } = request;
  const message = userMessageOf(last);
  const isEdit = request.messageId === last.id;
  const commandWith = (isFirst: boolean): TurnCommand => ({
    sessionId,
    options,
    input: isFirst ? [...historyOf(earlier), message] : [message],
  });
  const sessionIsEmpty = async () => earlier.length > 0 && !(await session.snapshot({ last: 1 })).messages.length;
  const isSame = ({ messages }: MessageTurn): boolean =>
    holdsMessage(messages, message) &&
    (!isEdit || messages.some((each) => each.role === "user" && imagesOf(each) === imagesOf(message)));

  async function redo(known: MessageTurn | undefined): Promise<Started> {
    const command = commandWith(known ? known.isFirst : await sessionIsEmpty());
    return { turn: await runner.start(await commandToRedo(session, command, last.id, known?.turnId)) };
  }

  if (!regenerate && !isEdit) {
    const turn = await startIfNew(runner, commandWith(await sessionIsEmpty()), last.id);
    if (turn) return { turn };
  }
  const { queued } = await session.snapshot({ last: 0 });
  const unread = queued.find(({ id, messageId }) => messageIdOf({ turnId: id, messageId }) === last.id);
  if (unread && !isEdit) return repeatTurn(runner, session, unread.turnId ?? unread.id);
  if (unread) await withdrawIfUnread(session, unread.id);

  const known = await findTurn(session, (messageId) => messageId === last.id);
  if (known) return regenerate || !isSame(known) ? redo(known) : repeatTurn(runner, session, known.turnId);
  if (!unread && !(await followsLastTurn(session, request))) throw doesNotFit(last.id);
  const turn = await startIfNew(runner, commandWith(await sessionIsEmpty()), last.id);
  return turn ? { turn } : redo(undefined);
}

/** Decides whether a request starts, continues, repeats or replaces a turn, and does so. */
export async function startUiTurn(runner: TurnRunner, request: UiRequest): Promise<Started> {
  const { sessionId, earlier, last, options } = request;
  if (last.role === "assistant") return continueTurn(runner, request);
  const session = runner.session(sessionId);
  if (session) return startMessage(runner, session, request);
  const history = runner.note(sessionId) ? [] : historyOf(earlier);
  return { turn: await runner.start({ sessionId, options, input: [...history, userMessageOf(last)] }) };
}
