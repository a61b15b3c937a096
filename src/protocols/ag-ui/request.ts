import type { ContentPart, Message, ResumeEntry, RunAgentInput } from "@ag-ui/core";
import { BelayError, type Problem } from "../../core/errors.ts";
import { isRecord, type Json } from "../../core/json.ts";
import type { ContentWithFiles, MessageWithFiles } from "../../core/message.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import type { BodyLimits } from "../../http/body.ts";
import { anything, filledText, id, listOf, oneOf, refuse, text, textOrListOf } from "../../lib/check.ts";
import { clip } from "../../lib/text.ts";
import { answerTo } from "../answers.ts";
import type { Conversation } from "../conversation.ts";
import { inlineFile, UNREACHABLE_FILE, withoutFiles } from "../files.ts";
import {
  checkArgumentsSize,
  checkBody,
  functionCall,
  object,
  shape,
  tagged,
  toolCallOf,
  toolName,
} from "../request-checks.ts";
import type { TurnOptions } from "../turn-source.ts";

const source = tagged("type", {
  url: shape({ value: filledText }, "value"),
  data: shape({ value: text, mimeType: text }, "value", "mimeType"),
  file: anything,
});
const media = shape({ source }, "source");
const content = textOrListOf(
  tagged("type", { text: shape({ text }, "text"), image: media, document: media, audio: media, video: media }),
);
const instruction = shape({ content: text }, "content");

const runInput = shape(
  {
    threadId: id,
    runId: filledText,
    parentRunId: text,
    messages: listOf(
      tagged("role", {
        system: instruction,
        developer: instruction,
        user: shape({ id: text, content, name: text }, "content"),
        assistant: shape({ content: text, name: text, toolCalls: listOf(functionCall) }),
        tool: shape({ content, toolCallId: filledText, error: text }, "toolCallId"),
        reasoning: anything,
        activity: anything,
      }),
    ),
    tools: listOf(shape({ name: toolName, description: text, parameters: object }, "name")),
    context: listOf(shape({ description: text, value: text }, "description", "value")),
    resume: listOf(shape({ interruptId: filledText, status: oneOf("resolved", "cancelled") }, "interruptId", "status")),
  },
  "threadId",
  "runId",
  "messages",
);

export function readRunInput(body: unknown, limits: BodyLimits): RunAgentInput {
  checkBody(body, runInput);
  const input = body as RunAgentInput;
  checkArgumentsSize(
    input.messages.flatMap((each) => (each.role === "assistant" && each.toolCalls) || []),
    limits,
  );
  return { ...input, tools: input.tools ?? [], context: input.context ?? [] };
}

/** AG-UI has no field for a file's name, and clients put it in the metadata. */
function fileNameIn(metadata: unknown): string | undefined {
  const name = isRecord(metadata) ? (metadata.filename ?? metadata.fileName ?? metadata.name) : undefined;
  return typeof name === "string" ? name : undefined;
}

function contentOf(wire: string | ContentPart[] | undefined): ContentWithFiles {
  if (!Array.isArray(wire)) return wire ?? "";
  return wire.map((part) => {
    if (part.type === "text") return { type: "text", text: part.text };
    const { type, value, mimeType } = part.source;
    if (type === "file") return UNREACHABLE_FILE;
    if (part.type === "image")
      return { type: "image", url: type === "data" ? `data:${mimeType};base64,${value}` : value };
    const name = fileNameIn(part.metadata);
    return type === "data" ? inlineFile(name, value, mimeType) : { type: "file", name, url: value };
  });
}

function messagesOf(wire: Message): MessageWithFiles[] {
  // A subagent's messages are shown to the user, and are no part of the parent's history.
  if (wire.subagentRunId) return [];
  const name = "name" in wire && wire.name ? { name: wire.name } : {};
  switch (wire.role) {
    case "user":
      return [{ role: "user", content: contentOf(wire.content), ...name }];
    case "assistant": {
      const calls = wire.toolCalls?.length ? { toolCalls: wire.toolCalls.map(toolCallOf) } : {};
      return [{ role: "assistant", content: wire.content ?? "", ...name, ...calls }];
    }
    case "tool": {
      const result = wire.error
        ? { content: wire.error, isError: true }
        : { content: withoutFiles(contentOf(wire.content)) };
      return [{ role: "tool", toolCallId: wire.toolCallId, ...result }];
    }
    default:
      return [];
  }
}

function answersOf(resume: ResumeEntry[], pending: InputRequest[]): Record<string, Answer> {
  const answers: Record<string, Answer> = {};
  const problems: Problem[] = [];
  for (const [index, { interruptId, status, payload }] of resume.entries()) {
    const request = pending.find(({ id }) => id === interruptId);
    // A client cancels an interrupt that was answered elsewhere in order to continue, so this is no error.
    if (!request && status === "cancelled") continue;
    if (!request) {
      const name = `resume[${index}].interruptId "${clip(interruptId, 80)}"`;
      throw new BelayError("not_found", `${name} is not open in this thread. Send it as "cancelled" to go on.`);
    }
    const answer: Answer | undefined =
      status === "cancelled" ? { decision: "deny", reason: "The user cancelled it." } : answerTo(request, payload);
    if (answer) answers[request.id] = answer;
    else
      problems.push({
        path: ["resume", index, "payload"],
        message: 'must be { "approved": true } or { "approved": false }',
      });
  }
  refuse("invalid_input", "The request is wrong", problems);
  return answers;
}

/** The part of the state that is the client's own. The session's values are never taken from a client. */
export function clientState(state: unknown, values: Record<string, Json>): Record<string, unknown> {
  return isRecord(state)
    ? Object.fromEntries(Object.entries(state).filter(([key]) => !Object.hasOwn(values, key)))
    : {};
}

export function conversationOf(input: RunAgentInput, values: Record<string, Json>): Conversation {
  const state = clientState(input.state, values);
  const instructions = [
    ...input.messages.flatMap((each) => (each.role === "system" || each.role === "developer" ? [each.content] : [])),
    ...input.context.map(({ description, value }) => `${description}:\n${value}`),
    ...(Object.keys(state).length ? [`The application's state:\n${JSON.stringify(state)}`] : []),
  ];
  // Nested under `agui`, so that a client's field cannot be mistaken for one that the server's code set.
  const options: TurnOptions = { extra: { agui: { state, forwardedProps: input.forwardedProps ?? {} } } };
  if (instructions.length) options.instructions = instructions.join("\n\n");
  if (input.tools.length) {
    options.tools = input.tools.map(({ name, description, parameters }) => ({
      name,
      description: description ?? undefined,
      input: parameters ?? undefined,
    }));
  }
  return {
    sessionId: input.threadId,
    messages: input.messages.flatMap(messagesOf),
    options,
    sendsWholeHistory: true,
    answers: (pending) => answersOf(input.resume ?? [], pending),
  };
}
