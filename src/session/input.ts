import { isRecord, toJson } from "../core/json.ts";
import { type Input, type InputMessage, type Message, type Part, type ToolCall, textOf } from "../core/message.ts";
import { anything, type Check, expecting, fields, flag, listOf, oneOf, refuse, text } from "../lib/check.ts";
import { isBlank } from "../lib/text.ts";
import { checkImages } from "./images.ts";

const open = (shape: Record<string, Check>, ...required: string[]) => fields(shape, { required, open: true });
const textPart = open({ type: oneOf("text", "image"), text }, "type", "text");
const imagePart = open({ url: text }, "url");
const part: Check = (value, path) => (isRecord(value) && value.type === "image" ? imagePart : textPart)(value, path);
const textOrList = (what: string, item: Check): Check => {
  const either = expecting(what, (value) => typeof value === "string");
  return (value, path) => (Array.isArray(value) ? listOf(item) : either)(value, path);
};
const checkContent = textOrList("text or a list of parts", part);

const toolCall = open({ id: text, name: text, args: open({}) }, "id", "name");
const byRole: Record<string, Check> = {
  assistant: open({
    content: (value, path) => (value === null ? [] : checkContent(value, path)),
    name: text,
    toolCalls: listOf(toolCall),
  }),
  tool: open({ content: checkContent, toolCallId: text, name: text, isError: flag }, "content", "toolCallId"),
};
const spoken = open(
  { role: oneOf("user", "assistant", "tool", "system"), content: checkContent, name: text },
  "role",
  "content",
);
export const checkMessage: Check = (value, path) => {
  const role = isRecord(value) && typeof value.role === "string" && Object.hasOwn(byRole, value.role) && value.role;
  return (role ? byRole[role]! : spoken)(value, path);
};

const isMessageList = (input: unknown): input is unknown[] =>
  Array.isArray(input) && input.some((each) => isRecord(each) && "role" in each);

/** Takes the field names of OpenAI's messages too, since that is how most stored histories look. */
function fromOpenAi(message: unknown): unknown {
  if (!isRecord(message)) return message;
  const { tool_calls: calls, tool_call_id: toolCallId, ...rest } = message;
  if (toolCallId !== undefined) rest.toolCallId ??= toolCallId;
  if (Array.isArray(calls)) {
    rest.toolCalls ??= calls.map((call) => ({
      id: call?.id,
      name: call?.function?.name,
      args: parsed(call?.function?.arguments),
    }));
  }
  return rest;
}

function parsed(json: unknown): unknown {
  try {
    const args = JSON.parse(json as string);
    return isRecord(args) ? args : {};
  } catch {
    return {};
  }
}

/** Checks a caller's input, and gives a copy of it that can be stored. */
export function acceptInput(given: unknown): Input {
  const listed = isRecord(given) && ("role" in given || "type" in given) ? [given] : given;
  const input = isMessageList(listed) ? listed.map(fromOpenAi) : listed;
  const check = isMessageList(input)
    ? listOf(checkMessage)
    : textOrList("text, or a list of parts or of messages", part);
  refuse("invalid_input", "The input cannot be used", (typeof input === "string" ? anything : check)(input, ["input"]));
  return typeof input === "string" ? input : (toJson(input) as unknown as Input);
}

export const isEmptyInput = (input: Input): boolean =>
  typeof input === "string" ? isBlank(input) : input.length === 0;

/** What the input's `system` messages say. */
export function instructionsIn(input: Input): string[] {
  if (!isMessageList(input)) return [];
  return (input as InputMessage[]).flatMap((message) => (message.role === "system" ? [textOf(message.content)] : []));
}

/** A name that providers accept, whatever a model or a client made up. */
export const safeToolName = (name: string): string => name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";

/** Calls that repeat an id get new ones, which their results follow. */
export function toMessages(input: Input, newId: () => string): Message[] {
  if (!isMessageList(input))
    return isEmptyInput(input) ? [] : [{ role: "user", content: checkImages(input as string | Part[]) }];

  const seen = new Set<string>();
  let unanswered: { givenId: string; call: ToolCall }[] = [];
  return (input as InputMessage[]).flatMap((message): Message[] => {
    const speaker = message.name ? { name: message.name } : undefined;
    switch (message.role) {
      case "system":
        return [];
      case "user":
        return [{ role: "user", content: checkImages(message.content), ...speaker }];
      case "assistant": {
        unanswered = (message.toolCalls ?? []).map(({ id: givenId, name, args = {} }) => {
          const id = !givenId || seen.has(givenId) ? newId() : givenId;
          seen.add(id);
          return { givenId, call: { id, name: safeToolName(name), args } };
        });
        const toolCalls = unanswered.map(({ call }) => call);
        return [
          {
            role: "assistant",
            content: textOf(message.content ?? ""),
            ...speaker,
            ...(toolCalls.length && { toolCalls }),
          },
        ];
      }
      default: {
        const { toolCallId, content, name, isError } = message as Extract<InputMessage, { role: "tool" }>;
        const index = unanswered.findIndex(({ givenId }) => givenId === toolCallId);
        const call = index < 0 ? undefined : unanswered.splice(index, 1)[0]!.call;
        const names = { toolCallId: call?.id ?? toolCallId, name: call?.name ?? name ?? "tool" };
        return [{ role: "tool", ...names, content: checkImages(content), ...(isError && { isError }) }];
      }
    }
  });
}
