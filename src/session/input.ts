import { isRecord, toJson } from "../core/json.ts";
import {
  type Input,
  type InputMessage,
  type InputWithFiles,
  type Message,
  type Part,
  type ToolCall,
  textOf,
} from "../core/message.ts";
import { type Check, fields, flag, listOf, oneOf, refuse, text, textOrListOf } from "../lib/check.ts";
import { checkAttachment } from "../lib/check-attachment.ts";
import { isBlank } from "../lib/text.ts";
import { safeToolName } from "../lib/tool-name.ts";
import { checkImages } from "./images.ts";

/** An object that may have other fields too. */
const objectWith = (shape: Record<string, Check>, ...required: string[]) => fields(shape, { required, open: true });

const checkTextPart = objectWith({ type: oneOf("text", "image"), text, attachment: checkAttachment }, "type", "text");
const checkImagePart = objectWith({ url: text }, "url");
const checkPart: Check = (value, path) => {
  const isImage = isRecord(value) && value.type === "image";
  return isImage ? checkImagePart(value, path) : checkTextPart(value, path);
};

const checkContent = textOrListOf(checkPart);
const checkFilePart = objectWith({ name: text, url: text }, "url");
const checkPartOrFile: Check = (value, path) =>
  isRecord(value) && value.type === "file" ? checkFilePart(value, path) : checkPart(value, path);
const checkUserMessageWithFiles = objectWith({ content: textOrListOf(checkPartOrFile), name: text }, "content");
const checkToolCall = objectWith({ id: text, name: text, args: objectWith({}) }, "id", "name");
const checkAssistantMessage = objectWith({
  content: (value, path) => (value === null ? [] : checkContent(value, path)),
  name: text,
  toolCalls: listOf(checkToolCall),
});
const checkToolMessage = objectWith(
  { content: checkContent, toolCallId: text, name: text, isError: flag },
  "content",
  "toolCallId",
);
const checkOtherMessage = objectWith(
  { role: oneOf("user", "assistant", "tool", "system"), content: checkContent, name: text },
  "role",
  "content",
);

export const checkMessage: Check = (value, path) => {
  const role = isRecord(value) ? value.role : undefined;
  if (role === "assistant") return checkAssistantMessage(value, path);
  if (role === "tool") return checkToolMessage(value, path);
  return checkOtherMessage(value, path);
};

const checkMessageWithFiles: Check = (value, path) =>
  (isRecord(value) && value.role === "user" ? checkUserMessageWithFiles : checkMessage)(value, path);

export const isMessageList = (input: unknown): input is unknown[] =>
  Array.isArray(input) && input.some((each) => isRecord(each) && "role" in each);

/** Accepts OpenAI's field names too, since most stored histories use them. */
function fromOpenAi(message: unknown): unknown {
  if (!isRecord(message)) return message;
  const { tool_calls: calls, tool_call_id: toolCallId, ...rest } = message;
  if (toolCallId !== undefined) rest.toolCallId ??= toolCallId;
  if (Array.isArray(calls)) {
    rest.toolCalls ??= calls.map((call) => ({
      id: call?.id,
      name: call?.function?.name,
      args: parseArguments(call?.function?.arguments),
    }));
  }
  return rest;
}

function parseArguments(json: unknown): unknown {
  try {
    const args = JSON.parse(json as string);
    return isRecord(args) ? args : {};
  } catch {
    return {};
  }
}

function checkedCopy(given: unknown, checkEachPart: Check, checkEachMessage: Check): unknown {
  if (typeof given === "string") return given;
  const isSingleItem = isRecord(given) && ("role" in given || "type" in given);
  const list = isSingleItem ? [given] : given;
  const input = isMessageList(list) ? list.map(fromOpenAi) : list;
  const check = isMessageList(input)
    ? listOf(checkEachMessage)
    : textOrListOf(checkEachPart, "text, or a list of parts or of messages");
  refuse("invalid_input", "The input cannot be used", check(input, ["input"]));
  return toJson(input);
}

/** Checks input, and returns a copy that can be stored. */
export const acceptInput = (given: unknown): Input => checkedCopy(given, checkPart, checkMessage) as Input;

/** Like `acceptInput`, for a caller's input, whose files must still be turned into text. */
export const acceptInputWithFiles = (given: unknown): InputWithFiles =>
  checkedCopy(given, checkPartOrFile, checkMessageWithFiles) as InputWithFiles;

export const isEmptyInput = (input: InputWithFiles): boolean =>
  typeof input === "string" ? isBlank(input) : input.length === 0;

/** The texts of the input's `system` messages. */
export function instructionsIn(input: Input): string[] {
  if (!isMessageList(input)) return [];
  return (input as InputMessage[]).flatMap((message) => (message.role === "system" ? [textOf(message.content)] : []));
}

/** Converts input to messages. A tool call whose id is missing or repeated gets a new id, and so does its result. */
export function toMessages(input: Input, newId: () => string): Message[] {
  if (!isMessageList(input))
    return isEmptyInput(input) ? [] : [{ role: "user", content: checkImages(input as string | Part[]) }];

  const usedIds = new Set<string>();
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
          const id = !givenId || usedIds.has(givenId) ? newId() : givenId;
          usedIds.add(id);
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
