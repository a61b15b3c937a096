import type { Actor } from "../core/auth.ts";
import type { InputOrigin, TextRange } from "../core/event.ts";
import type { Json } from "../core/json.ts";
import type { Input, Message } from "../core/message.ts";
import type { Answer } from "../core/permissions.ts";
import type { Feedback, Repeat } from "../core/session.ts";
import type { InboxItem } from "../core/store.ts";
import type { Usage } from "../core/usage.ts";
import type { Inheritance, Report, TurnIdentity, TurnSettings } from "./facts.ts";

// Like facts, these are part of the stored format.

export type ItemBody =
  /** The item's id is the turn's id. */
  | { type: "turn"; input: Input; settings: TurnSettings; direct?: true; heritage?: Inheritance }
  /** A scheduled turn, which starts at the time `at` or later. The item's id is the turn's id. */
  | {
      type: "timer";
      at: number;
      input: Input;
      settings: TurnSettings;
      repeat?: Repeat;
      /** The turn in which a plugin ordered it. Rewinding that turn cancels it. */
      orderedBy?: string;
    }
  /** If no turn is running this starts one, and the item's id is the turn's id. `identity`: set if a caller sent it. */
  | { type: "steer"; input: Input; identity?: TurnIdentity; origin?: InputOrigin; displayRanges?: TextRange[] }
  | { type: "observe"; messages: Message[] }
  /** A person's answer to the user. The item's id is the id of the turn that holds it. */
  | { type: "say"; text: string }
  | { type: "handoff"; on: boolean; reason?: string }
  /** `relayed`: the parent's session took the answer, and has passed it on. */
  | { type: "answer"; requestId: string; answer: Answer; by?: Actor; relayed?: true }
  | { type: "resume"; turnId: string; direct?: true }
  | { type: "interrupt"; turnId: string }
  | ({ type: "report" } & Report)
  /** `callId`: only for that workflow call. `waitId`: the root session has passed it on to this wait of a child. */
  | { type: "signal"; name: string; value: Json; callId?: string; waitId?: string }
  /** A descendant of this session waits for a signal, or has stopped waiting. */
  | { type: "listen"; name: string; sessionId: string; waitId: string }
  | { type: "unlisten"; listenId: string }
  | { type: "title"; title: string }
  | { type: "feedback"; turnId: string; feedback: Feedback }
  /** Removes the input `itemId` from the inbox, if it is still there. */
  | { type: "withdraw"; itemId: string }
  | { type: "values"; values: Record<string, Json> }
  | { type: "usage"; usage: Usage };

/** `untrusted`: the item came from a remote user. `queuedAt`: when input was stored, by its sender's clock. */
export type Item = ItemBody & { id: string; untrusted?: true; queuedAt?: number };

export type ItemOf<T extends Item["type"]> = Extract<Item, { type: T }>;

export function encodeItem({ id, ...body }: Item): InboxItem {
  return { id, data: JSON.stringify(body) };
}

export function decodeItem({ id, data }: InboxItem): Item {
  return { id, ...JSON.parse(data) };
}

/** One id per request, so that the store refuses a second answer. */
export const answerId = (requestId: string): string => `answer:${requestId}`;

export function answerItem(requestId: string, answer: Answer, by?: Actor): ItemOf<"answer"> {
  return { id: answerId(requestId), type: "answer", requestId, answer, by };
}

export function interruptItem(turnId: string, unique: string): Item {
  return { id: `interrupt:${unique}`, type: "interrupt", turnId };
}

export function interruptsTurn(items: readonly Item[], turnId: string): boolean {
  return items.some((item) => item.type === "interrupt" && item.turnId === turnId);
}

/** Whether the item is input that a caller can see and withdraw. A direct call's is not, since its caller waits for it. */
export function isQueuedInput(item: Item): item is ItemOf<"steer" | "turn"> {
  return item.type === "steer" || (item.type === "turn" && !item.direct && !item.heritage);
}
