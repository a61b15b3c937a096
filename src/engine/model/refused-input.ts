import type { Message } from "../../core/message.ts";
import type { ModelError } from "../../core/model.ts";
import { messageTokens } from "../../lib/tokens.ts";
import { sizeOf } from "../../session/model-context.ts";
import { hasImage, replaceMessages, withoutImages } from "../context/before-step.ts";
import type { Setup } from "../context/prepare-turn.ts";
import type { Run } from "../run.ts";

/** DashScope, DeepSeek, Zhipu, Kimi, OpenAI and Azure. */
const MODERATED =
  /data_?inspection|inappropriate|content exists risk|sensitive|敏感|high risk|content[_ ](filter|policy|management)|flagged/i;
const REFUSALS = [400, 403, 422, 451];

const TOO_LONG = "[Left out: this was too long for the model.]";
const REFUSED = "[Left out: the provider refused a request that held this.]";

/** What stands in for a message that `error` may be about, or the message itself. */
function standIn({ kind, status = 400, message: words }: ModelError, tokens: number): (message: Message) => Message {
  const replaced = (message: Message, content: string) =>
    message.content === content ? message : { ...message, content };
  if (kind === "overflow")
    return (message) => (messageTokens(message) > Math.max(100, tokens / 4) ? replaced(message, TOO_LONG) : message);
  if (kind !== "fatal" || !REFUSALS.includes(status)) return (message) => message;
  if (MODERATED.test(words)) return (message) => replaced(message, REFUSED);
  return (message) => (status !== 403 && hasImage(message) ? withoutImages(message) : message);
}

/**
 * A message that the provider refuses would be sent with every later turn, and end the session. So when a request is
 * refused, what earlier turns added and no model has answered leaves the context. Returns whether anything did.
 */
export function withdrawRefused(run: Run, setup: Setup, error: ModelError): boolean {
  const { context } = run.journal;
  const { messages, task } = context;
  const from = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  const to = messages.findIndex((message) => task.includes(message));
  const replace = standIn(error, sizeOf(context).estimated);
  const kept = messages.map((message, index) =>
    index < from || index >= to || (message.role === "user" && message.reference) ? message : replace(message),
  );
  if (kept.every((message, index) => message === messages[index])) return false;
  run.services.logger.warn(
    { sessionId: run.sessionId },
    "An earlier message that the provider refuses is left out of the context.",
  );
  replaceMessages(run, setup, kept);
  return true;
}
