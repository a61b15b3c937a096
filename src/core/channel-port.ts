// Where the runtime and the channels meet. None of it is public.
import type { BelayAgent, Session, SessionIds } from "./agent.ts";
import type { ErrorCode } from "./errors.ts";
import type { SharedFile } from "./event.ts";
import type { TextPart } from "./message.ts";
import type { OutboxMessage, Sender } from "./outbox.ts";
import type { InputRequest } from "./permissions.ts";
import type { Delivery, Lease, SessionKey, Store } from "./store.ts";

/** The person in a chat whose message started a turn. */
export interface Speaker {
  /** The platform's id. */
  id: string;
  userId: string;
  name?: string;
}

/** Ties a session to a chat. It is stored with each turn that a channel starts, and no caller can set it. */
export interface TurnChannel {
  name: string;
  chatKey: string;
  isGroup: boolean;
  /** A copy of the log has another id, and so answers nowhere. */
  sessionId: string;
  speaker?: Speaker;
}

/** The body of a chat's message in the outbox. It is stored, so its field names never change. */
export type ChatReply = { chatKey: string } & (
  | { type: "text"; text: string; turnId?: string }
  | { type: "failed"; code?: ErrorCode }
  /** The turn ended at a limit, such as its budget, before it had answered. */
  | { type: "cutShort" }
  | { type: "file"; file: SharedFile }
  | { type: "request"; request: InputRequest; speaker?: Speaker }
  /**
   * Another user's request, for someone who holds its role. `code` names it in an answer. The outbox keeps it under
   * the user who asked, so that it is erased with them.
   */
  | { type: "approval"; agent: string; request: InputRequest; code: string; askedBy: string }
);

export type ReplyOwner = Pick<OutboxMessage, "userId" | "tenant" | "sessionId">;

export const channelDestination = (name: string): string => `channel:${name}`;

/** The agent name under which an agent's chats have their inboxes. A key's `userId` is the channel's name. */
export const chatsAgent = (name: string): string => `${name}/chats/jobs`;

/** Works on one queue, and returns how soon it must be run again, if it must. `signal` ends with the lease. */
export type QueueWork = (lease: Lease, signal: AbortSignal) => Promise<number | undefined>;

/** Takes no more work, waits up to `drainMs` for the work in hand, and then aborts it. */
export type StopWork = (drainMs: number) => Promise<void>;

/** What comes with a message. `place` describes the chat, in words that anyone may have written. */
export type ContextPart = TextPart | { type: "file"; name: string; bytes: Buffer } | { type: "place"; text: string };

/** What a session waits for. */
export interface SessionWaits {
  /** The turn that an interrupt would stop. */
  turnId?: string;
  tenant?: string;
  /** The entry at which the model's context starts. A compaction moves it. */
  contextFrom: number;
  /** Where the session answers. */
  chat?: TurnChannel;
  /** `blocks`: the current turn waits for it. */
  requests: { request: InputRequest; speaker?: Speaker; blocks: boolean }[];
}

/** What a channel needs of an agent, beyond its public methods. */
export interface ChannelPort {
  agent: BelayAgent;
  store: Store;
  /** Aborted when the agent starts to close. */
  closing: AbortSignal;
  /** The start of every key of this user's chats. `eraseUser` finds them by it. */
  chatKeyPrefix(userId: string): string;
  /** Runs `work` on each of the channel's chats that has something in its inbox. */
  serveChats(channel: string, work: QueueWork): StopWork;
  addSender(channel: string, send: Sender): StopWork;
  /** Tells this process that a chat or the outbox has new work. */
  pollSoon(): void;
  /** The delivery that puts a reply in the outbox, for the `send` of a commit. */
  replyDelivery(channel: string, owner: ReplyOwner, reply: ChatReply): Delivery;
  /** Runs `work` under the key's lease. It does nothing while another holds that. */
  withLease(key: SessionKey, signal: AbortSignal, work: QueueWork): Promise<unknown>;
  /** Passes text through `onInput`. Absent if the agent has no such hook. */
  guard?(ids: SessionIds, text: string): Promise<string>;
  /** Submits a turn. `text` has been through `guard`, and `context`, which follows it, has not. */
  submit(
    ids: SessionIds,
    turn: {
      requestId: string;
      channel: TurnChannel;
      extra: object;
      speakerName?: string;
      context: ContextPart[];
      text: string;
      /** Rejects if the chat has been erased, so that its files are not saved. */
      checkLease(): Promise<void>;
      /** Stores the turn under the chat's lease, so that a chat which has been erased starts none. */
      commit(delivery: Delivery): Promise<void>;
    },
  ): Promise<{ turnId: string }>;
  /** `session.respond`, for an answer whose text has been through `guard`. */
  respond(ids: SessionIds, ...answer: Parameters<Session["respond"]>): Promise<void>;
  waits(ids: SessionIds): Promise<SessionWaits>;
}

export const CHANNEL_PORT = Symbol.for("belay.channelPort");

/** `undefined` for an agent that was not made by Belay. */
export const channelPortOf = (agent: object): (() => Promise<ChannelPort>) | undefined =>
  (agent as { [CHANNEL_PORT]?: () => Promise<ChannelPort> })[CHANNEL_PORT];
