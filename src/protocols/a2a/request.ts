import { randomUUID } from "node:crypto";
import type { Message } from "@a2a-js/sdk";
import { ContentTypeNotSupportedError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import { isRecord } from "../../core/json.ts";
import { type ContentWithFiles, type MessageWithFiles, textOf } from "../../core/message.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import { type Check, expecting, filledText, flag, id, listOf, oneOf, text, whole } from "../../lib/check.ts";
import { digest } from "../../lib/digest.ts";
import { answerTo, needsDecision, readAnswers, typedAnswers } from "../answers.ts";
import { shape } from "../request-checks.ts";
import type { TurnCommand } from "../turn-source.ts";
import { dataField, dataOf, fileOf, partOf } from "./wire.ts";

/** In the JSON form of Protocol Buffers, empty text is an absent field. */
const optionalId: Check = (value, path) => (value === "" ? [] : id(value, path));
const partFields = shape({ text, raw: text, url: text, mediaType: text, filename: text });
const filled = expecting(
  "an object with text, data, url or raw",
  (value) => isRecord(value) && ["text", "data", "url", "raw"].some((name) => (value[name] ?? null) !== null),
);
const parts = listOf((value, path) => [...filled(value, path), ...(isRecord(value) ? partFields(value, path) : [])]);
const someParts = expecting("a list of at least one part", () => false);

const send = shape(
  {
    message: shape(
      {
        messageId: filledText,
        role: oneOf("ROLE_USER", 1),
        parts: (value, path) => (Array.isArray(value) && value.length ? parts : someParts)(value, path),
        contextId: optionalId,
        taskId: text,
      },
      "messageId",
      "parts",
    ),
    configuration: shape({ returnImmediately: flag, historyLength: whole(0) }),
  },
  "message",
);
const byTaskId = shape({ id: filledText, historyLength: whole(0) }, "id");
const timestamp = expecting("a time", (value) => typeof value === "string" && !Number.isNaN(Date.parse(value)));
const pageToken = expecting("the token of a page", (value) => typeof value === "string" && /^\d{0,9}$/.test(value));

export const PARAMS = {
  SendMessage: send,
  SendStreamingMessage: send,
  GetTask: byTaskId,
  CancelTask: byTaskId,
  SubscribeToTask: byTaskId,
  ListTasks: shape({
    contextId: optionalId,
    pageSize: whole(1, 100),
    pageToken,
    historyLength: whole(0),
    statusTimestampAfter: timestamp,
    includeArtifacts: flag,
  }),
} satisfies Record<string, Check>;

function contentOf(message: Message): ContentWithFiles {
  const read = message.parts.map((wire, index) => {
    const part = fileOf(wire) ?? partOf(wire);
    if (part) return part;
    throw new ContentTypeNotSupportedError(`params.message.parts[${index}] must be text, JSON or a file.`);
  });
  return read.every(({ type }) => type === "text") ? textOf(read) : read;
}

/** An answer is only text, so the files that came with it are passed on as steering. */
export function filesIn(message: Message): MessageWithFiles[] {
  const content = message.parts.flatMap((part) => fileOf(part) ?? []);
  return content.length ? [{ role: "user", content }] : [];
}

export function newTaskCommand(message: Message): TurnCommand {
  const content = contentOf(message);
  // A message that is sent again gives the same task.
  const requestId = `a2a-${digest(JSON.stringify([message.messageId, content]), 32)}`;
  const sessionId = message.contextId || randomUUID();
  return { sessionId, input: [{ role: "user", content }], requestId, fresh: !message.contextId };
}

/**
 * Reads a message as answers to a task that requires input. Text that is no decision denies, and becomes the reason.
 */
export function answersIn(message: Message, pending: InputRequest[]): Record<string, Answer> {
  const byId = dataField(message, "answers");
  if (isRecord(byId) && Object.keys(byId).length) return readAnswers(byId, pending);
  const replyText = textOf(contentOf(message));
  const [data] = dataOf(message);
  const typed = data === undefined ? typedAnswers(pending, replyText) : undefined;
  if (typed) return typed;
  const decisions = pending.filter(needsDecision);
  const next = pending.find(({ kind }) => kind !== "authorization") ?? pending[0]!;
  const answered = decisions.length ? decisions : [next];
  // A caller may say "ok" while its user is still signing in, and a denial would end the link.
  if (next.kind === "authorization" && !answerTo(next, data)) {
    throw new UnsupportedOperationError(
      'The task waits for a sign-in, and goes on when its link has been used. Ask for the task then, or send "deny".',
    );
  }
  return Object.fromEntries(
    answered.map((request) => [
      request.id,
      answerTo(request, data ?? replyText) ?? { decision: "deny", reason: replyText },
    ]),
  );
}
