import type { Message } from "../../core/message.ts";
import type { ModelError } from "../../core/model.ts";
import { messageTokens } from "../../lib/tokens.ts";
import { sizeOf } from "../../session/model-context.ts";
import { hasImage, replaceMessages, withoutImages } from "../context/before-step.ts";
import type { TurnSetup } from "../context/prepare-turn.ts";
import type { Run } from "../run.ts";

/** How DashScope, DeepSeek, Zhipu, Kimi, OpenAI and Azure say that their content filter refused a request. */
const MODERATION_ERROR =
  /data_?inspection|inappropriate|content exists risk|sensitive|敏感|high risk|content[_ ](filter|policy|management)|flagged/i;
const REFUSAL_STATUSES = [400, 403, 422, 451];

const TOO_LONG = "[Left out: this was too long for the model.]";
const REFUSED = "[Left out: the provider refused a request that held this.]";

/** Returns a function that replaces a message if it may have caused this error, and otherwise returns it unchanged. */
function replacerFor(
  { kind, status = 400, message: errorText }: ModelError,
  tokens: number,
): (message: Message) => Message {
  const replaced = (message: Message, content: string) =>
    message.content === content ? message : { ...message, content };
  if (kind === "overflow")
    return (message) => (messageTokens(message) > Math.max(100, tokens / 4) ? replaced(message, TOO_LONG) : message);
  if (kind !== "fatal" || !REFUSAL_STATUSES.includes(status)) return (message) => message;
  if (MODERATION_ERROR.test(errorText)) return (message) => replaced(message, REFUSED);
  return (message) => (status !== 403 && hasImage(message) ? withoutImages(message) : message);
}

/**
 * A refused message would be sent again in every later turn, so the session could never go on. This replaces the
 * messages that earlier turns added and no model has answered. Returns whether it replaced any.
 */
export function removeRefusedMessages(run: Run, setup: TurnSetup, error: ModelError): boolean {
  const { context } = run.journal;
  const { messages, task } = context;
  const from = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  const to = messages.findIndex((message) => task.includes(message));
  const replace = replacerFor(error, sizeOf(context).estimated);
  const kept = messages.map((message, index) => {
    const isUnansweredEarlier = index >= from && index < to;
    const isReference = message.role === "user" && message.reference;
    return isUnansweredEarlier && !isReference ? replace(message) : message;
  });
  if (kept.every((message, index) => message === messages[index])) return false;
  run.services.logger.warn(
    { sessionId: run.sessionId },
    "An earlier message that the provider refuses is left out of the context.",
  );
  replaceMessages(run, setup, kept);
  return true;
}
