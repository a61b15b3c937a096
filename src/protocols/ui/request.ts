import { isRecord } from "../../core/json.ts";
import type { FilePart, MessageWithFiles, Part, TextPart } from "../../core/message.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import { type Check, filledText, flag, id, listOf, oneOf, refuse, text } from "../../lib/check.ts";
import { checkAttachment } from "../../lib/check-attachment.ts";
import { answerTo, needsDecision } from "../answers.ts";
import { checkBody, shape } from "../request-checks.ts";
import type { TurnOptions } from "../turn-source.ts";
import { hasOutcome, isToolPart, requestPartId, toolNameOf, type UiMessage, type UiPart } from "./wire.ts";

const textPart = shape({ text }, "text");
const providerMetadata = shape({ belay: shape({ text, attachment: checkAttachment }) });
const filePart = shape({ url: filledText, mediaType: text, filename: text, providerMetadata }, "url");
const approval = shape({ id: filledText, approved: flag, reason: text }, "id");
const toolPart = shape(
  { toolCallId: filledText, toolName: text, state: text, errorText: text, approval },
  "toolCallId",
);
const anyPart = shape({ type: filledText }, "type");

/** Parts of other types, such as an application's own data, pass and are not read. */
const part: Check = (value, path) => {
  const problems = anyPart(value, path);
  if (problems.length) return problems;
  const given = value as UiPart;
  if (given.type === "text" || given.type === "reasoning") return textPart(value, path);
  if (given.type === "file") return filePart(value, path);
  return isToolPart(given) ? toolPart(value, path) : [];
};

const message = shape({ id, role: oneOf("system", "user", "assistant"), parts: listOf(part) }, "id", "role", "parts");
const chatBody = shape(
  { id, messages: listOf(message), trigger: oneOf("submit-message", "regenerate-message"), messageId: text },
  "id",
  "messages",
);

export interface UiRequest {
  sessionId: string;
  /** The messages before the last, without system messages. */
  earlier: UiMessage[];
  /** A user's message, or an assistant's that holds the page's answers. */
  last: UiMessage;
  regenerate: boolean;
  /** The message that is edited, regenerated or continued. */
  messageId: string | undefined;
  options: TurnOptions;
}

const wordsOf = (parts: UiPart[]): string =>
  parts.flatMap((each) => (each.type === "text" ? [each.text] : [])).join("\n");

export function readUiRequest(body: unknown): UiRequest {
  checkBody(body, chatBody);
  type Body = { id: string; messages: UiMessage[]; trigger?: string; messageId?: string | null };
  const { id: sessionId, messages, trigger, messageId, ...rest } = body as Body;
  const earlier = messages.filter(({ role }) => role !== "system");
  const last = earlier.pop();
  const regenerate = trigger === "regenerate-message";
  const isEmpty =
    last?.role === "user" && !wordsOf(last.parts).trim() && !last.parts.some(({ type }) => type === "file");
  if (!last || isEmpty || (regenerate && last.role !== "user")) {
    const problem = { path: ["messages"], message: "must end with a user's message that has text or a file" };
    refuse("invalid_input", "The request is wrong", [problem]);
  }
  // Nested under `ui`, so that a client's field cannot be mistaken for one that the server's code set.
  const options: TurnOptions = { extra: { ui: rest } };
  const instructions = messages.filter(({ role }) => role === "system").map(({ parts }) => wordsOf(parts));
  if (instructions.length) options.instructions = instructions.join("\n\n");
  return { sessionId, earlier, last: last!, regenerate, messageId: messageId ?? undefined, options };
}

function userPartsOf({ type, text, url = "", mediaType, filename, providerMetadata }: UiPart): (Part | FilePart)[] {
  if (type === "text") return [{ type: "text", text: text! }];
  if (type !== "file") return [];
  // A file of a message that was loaded from the session comes back as the text that was read from it.
  const stored = providerMetadata?.belay as Omit<TextPart, "type"> | undefined;
  if (stored?.attachment) return [{ type: "text", text: stored.text, attachment: stored.attachment }];
  if (mediaType?.startsWith("image/")) return [{ type: "image", url }];
  return [{ type: "file", name: filename ?? undefined, url }];
}

export function userMessageOf({ parts }: UiMessage): MessageWithFiles {
  const content = parts.flatMap(userPartsOf);
  const [only, ...others] = content;
  return { role: "user", content: only?.type === "text" && !others.length ? only.text : content };
}

function resultTextOf({ state, output, errorText }: UiPart): string {
  if (state !== "output-available") return errorText ?? "The call was denied.";
  return typeof output === "string" ? output : JSON.stringify(output ?? null);
}

/** One message for each step, followed by the results of its calls. A call with no result is left out. */
function assistantMessagesOf({ parts }: UiMessage): MessageWithFiles[] {
  const steps: UiPart[][] = [[]];
  for (const each of parts) {
    if (each.type === "step-start") steps.push([]);
    else steps.at(-1)!.push(each);
  }
  return steps.flatMap((step): MessageWithFiles[] => {
    const calls = step.filter(isToolPart).filter(hasOutcome);
    const content = wordsOf(step);
    if (!content && !calls.length) return [];
    const toolCalls = calls.map((call) => ({
      id: call.toolCallId,
      name: toolNameOf(call),
      args: isRecord(call.input) ? call.input : {},
    }));
    const results = calls.map((call) => ({
      role: "tool" as const,
      toolCallId: call.toolCallId,
      content: resultTextOf(call),
      isError: call.state !== "output-available",
    }));
    return [{ role: "assistant", content, toolCalls }, ...results];
  });
}

/** The page's history up to its last answer. A message after that got no answer: it may have been refused. */
export function historyOf(earlier: UiMessage[]): MessageWithFiles[] {
  const answered = earlier.slice(0, earlier.findLastIndex(({ role }) => role === "assistant") + 1);
  return answered.flatMap((each) => (each.role === "user" ? [userMessageOf(each)] : assistantMessagesOf(each)));
}

function answerIn(part: UiPart, request: InputRequest): Answer | undefined {
  if (part.state === "approval-responded" && part.approval?.id === request.id) {
    return needsDecision(request) ? answerTo(request, part.approval) : undefined;
  }
  const isForRequest = part.toolCallId === request.id || part.toolCallId === requestPartId(request.id);
  if (!isForRequest || needsDecision(request)) return undefined;
  if (part.state === "output-error") return { decision: "deny", reason: part.errorText ?? "The tool failed." };
  if (part.state !== "output-available" || request.kind === "authorization") return undefined;
  return { result: part.output ?? "" };
}

/** The page's answers to what is pending. Only the decision or the output is read, never the page's copy of a call. */
export function answersIn({ parts }: UiMessage, pending: InputRequest[]): Record<string, Answer> {
  const answers: Record<string, Answer> = {};
  for (const part of parts.filter(isToolPart)) {
    for (const request of pending) {
      const answer = answerIn(part, request);
      if (answer) answers[request.id] = answer;
    }
  }
  return answers;
}
