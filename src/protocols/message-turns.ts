// A client that gives its messages ids can send one again, edit it, or ask for another answer to it. Each such message
// starts a turn, which keeps the id.

import { createHash } from "node:crypto";
import type { Session } from "../core/agent.ts";
import { hasCode } from "../core/errors.ts";
import type { Message } from "../core/message.ts";
import type { Turn, TurnRunner } from "./turn-runner.ts";
import { type TurnCommand, UsedRequestId } from "./turn-source.ts";

const FIRST_TAIL = 32;
const GROWTH = 8;

export interface MessageTurn {
  turnId: string;
  messageId: string;
  /** What the turn added to the transcript. */
  messages: Message[];
  /** The turn is the session's first, so it may have brought a client's whole history. */
  isFirst: boolean;
}

/** The id under which a client knows the message that started a turn. One that came with no id gets the turn's. */
export const messageIdOf = (turn: { turnId: string; messageId?: string }): string =>
  turn.messageId ?? `${turn.turnId}-input`;

const requestIdOf = (...parts: (string | number)[]): string =>
  `message:${createHash("sha256").update(JSON.stringify(parts)).digest("base64url")}`;

/** The newest turn that `matches`, unless it was rewound. It looks back from the end, and no further than it must. */
export async function findTurn(
  session: Session,
  matches: (messageId: string) => boolean,
  { onlyRecent = false } = {},
): Promise<MessageTurn | undefined> {
  for (let last = FIRST_TAIL; ; last *= GROWTH) {
    const { messages, turns } = await session.snapshot({ last });
    const isWhole = messages.length < last;
    const index = turns.findLastIndex((turn) => matches(messageIdOf(turn)));
    const turn = turns[index];
    if (turn) {
      const own = messages.slice(turn.from, turns[index + 1]?.from);
      return { turnId: turn.turnId, messageId: messageIdOf(turn), messages: own, isFirst: isWhole && turn.from === 0 };
    }
    if (isWhole || onlyRecent) return undefined;
  }
}

/**
 * Starts the turn of a message, or returns `undefined` if its id has started one before. The store remembers every
 * `requestId`, so this tells a new message from a known one without reading the log.
 */
export async function startIfNew(
  runner: TurnRunner,
  command: TurnCommand,
  messageId: string,
): Promise<Turn | undefined> {
  const options = { ...command.options, messageId };
  try {
    return await runner.start({ ...command, options, requestId: requestIdOf(messageId), onlyIfNew: true });
  } catch (error) {
    if (error instanceof UsedRequestId) return undefined;
    throw error;
  }
}

/** Stops all that runs or is queued, and takes back the turn and the later ones. */
async function takeBack(session: Session, turnId: string): Promise<void> {
  for (const { id } of (await session.snapshot({ last: 0 })).queued) await withdrawIfUnread(session, id);
  const { state, turnId: latest } = await session.status();
  if (state === "running" && latest) {
    await session.interrupt(latest);
    await session.wait(latest).catch((error) => {
      // A turn that has failed has stopped too.
      if (hasCode(error, "closed") || hasCode(error, "store_unavailable")) throw error;
    });
  }
  await session.rewind({ beforeTurn: turnId });
}

export async function withdrawIfUnread(session: Session, id: string): Promise<void> {
  try {
    await session.withdraw(id);
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
  }
}

/** The command that starts another turn for a known message, in place of its turn if that still stands. */
export async function commandToRedo(
  session: Session,
  command: TurnCommand,
  messageId: string,
  replaced: string | undefined,
): Promise<TurnCommand> {
  return {
    ...command,
    options: { ...command.options, messageId },
    requestId: requestIdOf(messageId, replaced ?? (await session.status()).seq),
    prepare: replaced === undefined ? undefined : () => takeBack(session, replaced),
  };
}
