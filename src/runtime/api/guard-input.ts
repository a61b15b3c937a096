import { copyJson, type Json } from "../../core/json.ts";
import { type Content, type Input, type InputMessage, textOf } from "../../core/message.ts";
import type { Answer } from "../../core/permissions.ts";
import type { InputCaller, Middleware } from "../../core/plugin.ts";
import { runGuardrails } from "../../engine/guardrails.ts";
import { fromContent, toContent } from "../../engine/tools/results.ts";
import { refuse } from "../../lib/check.ts";
import type { Item, ItemOf } from "../../session/inbox.ts";
import { checkMessage, instructionsIn, isEmptyInput, isMessageList, toMessages } from "../../session/input.ts";
import { restoreAttachments } from "../../session/restore-attachments.ts";
import { withSentMark } from "../../session/sent-marks.ts";

type Guard = (message: InputMessage) => Promise<InputMessage>;

async function guardContent(guard: Guard, content: Content, role: "user" | "system" = "user"): Promise<Content> {
  return (await guard({ role, content })).content ?? "";
}

async function guardInput(guard: Guard, input: Input): Promise<Input> {
  if (isEmptyInput(input)) return input;
  if (!isMessageList(input)) return guardContent(guard, input);
  const guarded: InputMessage[] = [];
  for (const message of input as InputMessage[]) guarded.push(withSentMark(await guard(message), message));
  return guarded;
}

/** A turn's instructions are the option of that name, followed by the input's `system` messages. */
async function guardTurn<T extends ItemOf<"turn" | "timer">>(guard: Guard, item: T): Promise<T> {
  const join = (texts: string[]) => texts.filter(Boolean).join("\n\n");
  const all = item.settings.instructions ?? "";
  const fromInput = join(instructionsIn(item.input));
  const option = fromInput && all.endsWith(fromInput) ? all.slice(0, -fromInput.length).replace(/\n\n$/, "") : all;
  const guardedOption = option && textOf(await guardContent(guard, option, "system"));
  const input = await guardInput(guard, item.input);
  const instructions = join([guardedOption, ...instructionsIn(input)]) || undefined;
  return { ...item, input, settings: { ...item.settings, instructions } };
}

/** A value that is not text is shown to the hooks as JSON, as it is to the model. */
async function guardValue(guard: Guard, value: unknown): Promise<Json> {
  const content = await guardContent(guard, toContent(value));
  try {
    return fromContent(content, typeof value !== "string");
  } catch {
    // A hook's change has broken the JSON, so it is kept as text.
    return textOf(content);
  }
}

async function guardAnswer(guard: Guard, answer: Answer): Promise<Answer> {
  if ("result" in answer) return { ...answer, result: await guardValue(guard, answer.result) };
  if (answer.decision !== "deny" || !answer.reason) return answer;
  return { ...answer, reason: textOf(await guardContent(guard, answer.reason)) };
}

async function guardItem(guard: Guard, item: Item, newCallId: () => string): Promise<Item> {
  switch (item.type) {
    case "turn":
    case "timer":
      // The input of `session.run` is Belay's own line.
      return item.settings.run ? item : guardTurn(guard, item);
    case "steer":
      return { ...item, input: await guardInput(guard, item.input) };
    case "observe":
      return { ...item, messages: toMessages(await guardInput(guard, item.messages), newCallId) };
    case "answer":
      return { ...item, answer: await guardAnswer(guard, item.answer) };
    case "signal":
      return item.value === null ? item : { ...item, value: await guardValue(guard, item.value) };
    default:
      return item;
  }
}

function createGuard(middleware: Middleware[], caller: InputCaller): Guard {
  return async (message) => {
    // A copy, because a hook may change the message in place.
    const given = copyJson({ ...message, content: message.content ?? "" });
    const returned = await runGuardrails(middleware, "onInput", given, caller);
    refuse("invalid_input", "onInput returned a message that cannot be used", checkMessage(returned, ["message"]));
    const { content } = returned;
    return content ? { ...returned, content: restoreAttachments(content, message.content ?? "") } : returned;
  };
}

/** Passes all that a caller wrote in these items through `onInput`. Rejects with `invalid_input` if a hook refuses. */
export async function guardItems(
  middleware: Middleware[],
  items: Item[],
  caller: InputCaller,
  newCallId: () => string,
): Promise<Item[]> {
  const guard = createGuard(middleware, caller);
  const guarded: Item[] = [];
  for (const item of items) guarded.push(await guardItem(guard, item, newCallId));
  return guarded;
}
