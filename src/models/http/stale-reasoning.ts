import type { Message } from "../../core/message.ts";

const REFUSED = /signature|encrypted.content|thinking.{0,40}cannot be modified|required following item/i;

/**
 * A provider may refuse reasoning that it signed itself, as after a change of account or a rewritten history.
 * It stays in the log, so unless it is left out the session could never go on.
 */
export function createReasoningFilter(vendor: string) {
  let without: WeakMap<Message, Message> | undefined;
  return {
    sendable: (messages: Message[]): Message[] =>
      without ? messages.map((message) => without!.get(message) ?? message) : messages,

    /** Whether `errorMessage` is about reasoning, and there was some left to drop. */
    dropIfRefused(errorMessage: string, messages: Message[]): boolean {
      if (!REFUSED.test(errorMessage)) return false;
      let dropped = false;
      for (const message of messages) {
        if (message.role !== "assistant" || message.replay?.provider !== vendor || without?.has(message)) continue;
        without ??= new WeakMap();
        without.set(message, { ...message, replay: undefined });
        dropped = true;
      }
      return dropped;
    },
  };
}
