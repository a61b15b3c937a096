import type { Json } from "./json.ts";

export const NOTICE_TYPES = ["input_required", "agent_end", "handoff", "file"] as const;

/** A webhook that is told of some events. */
export interface NotifyTarget {
  url: string;
  /** `whsec_` and a key in base64. */
  secret: string;
  on: readonly (typeof NOTICE_TYPES)[number][];
}

/** Something to send outside Belay. It is stored as JSON, so its field names never change. */
export interface OutboxMessage {
  /** The same in every attempt, so that a receiver can drop a repeat. */
  id: string;
  /** Names its sender, as `webhook:…`. It holds no secret. */
  destination: string;
  /** When it was committed. */
  at: number;
  userId?: string;
  tenant?: string;
  sessionId: string;
  body: Json;
}

/** A message that the outbox gave up on. */
export interface UndeliveredMessage extends OutboxMessage {
  attempts: number;
  /** Why the last attempt failed. */
  error: string;
  gaveUpAt: number;
}

export interface UndeliveredQuery {
  tenant?: string;
  /** Only those whose `at` is earlier. */
  before?: number;
  limit?: number;
}

/** How far a message has got. A long one is sent in steps, and a step that has been stored is not sent again. */
export interface SendProgress {
  step: number;
  /** How often this step has failed. */
  attempts: number;
}

/** What is left to do for a message. An `error` is stored and logged. */
export type SendOutcome =
  | { next: "step" }
  | { next: "wait"; ms: number }
  | { next: "retry"; error: string; afterMs?: number }
  | { next: "give up"; error: string };

/** Sends one step of a message. It returns nothing after the last. To throw is to ask for a retry. */
export type Sender = (
  message: OutboxMessage,
  signal: AbortSignal,
  progress: SendProgress,
) => Promise<SendOutcome | undefined>;
