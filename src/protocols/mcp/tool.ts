import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import { BelayError } from "../../core/errors.ts";
import type { SharedFile } from "../../core/event.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import { expecting, fields, id, refuse, text } from "../../lib/check.ts";
import { isBlank } from "../../lib/text.ts";
import { toolNameFor } from "../../lib/tool-name.ts";
import { describeRequest, needsDecision, readAnswers } from "../answers.ts";
import type { LinkedFile } from "../files.ts";
import { object } from "../request-checks.ts";
import type { TurnStop } from "../turn-events.ts";

export interface ToolArguments {
  task?: string;
  session_id?: string;
  answers?: Record<string, unknown>;
}

export function toolOf(agentName: string): Tool {
  return {
    name: toolNameFor(agentName),
    title: agentName,
    description: `Give a task or a question to the agent "${agentName}", and get its answer.`,
    inputSchema: {
      type: "object",
      properties: {
        task: {
          type: "string",
          description: "What to do, with all that the agent needs to know. Empty to go on with `session_id`.",
        },
        session_id: { type: "string", description: "Any name, to keep one conversation over several calls." },
        answers: {
          type: "object",
          description: "Only for a suspended session: the answer to each request, by its id.",
        },
      },
      required: ["task"],
    },
  };
}

const filledTask = expecting("text that is not blank", (value) => typeof value === "string" && !isBlank(value));
const starting = fields({ task: filledTask, session_id: id, answers: object }, { required: ["task"] });
const answering = fields({ task: text, session_id: id, answers: object }, { required: ["session_id"] });

export function readArguments(given: Record<string, unknown> = {}): ToolArguments {
  // Models fill in optional arguments with empty values.
  const empty = (value: unknown): boolean => value === null || value === "" || JSON.stringify(value) === "{}";
  const args = Object.fromEntries(Object.entries(given).filter(([, value]) => !empty(value)));
  const continues = args.answers || (args.session_id && args.task === undefined);
  refuse("invalid_input", "The arguments are wrong", (continues ? answering : starting)(args, []));
  return args;
}

const HOW_TO_APPROVE =
  "Only the user can approve, in this server's console or through its session API. " +
  "When they have, call again with this session_id and an empty task to get the result.";

const HOW_TO_SIGN_IN =
  "Give the user the link as it is. When they have signed in, call again with this session_id and an empty task to get the result.";

/** A model writes the tool's arguments, so they may deny a call but never approve one. */
export function answersOf(given: Record<string, unknown>, pending: InputRequest[]): Record<string, Answer> {
  // The result's text offers "deny" for every request. For a question, that word would be taken as the answer.
  const entries = Object.entries(given).map(([id, value]) => [id, value === "deny" ? { decision: "deny" } : value]);
  const answers = readAnswers(Object.fromEntries(entries), pending);
  const approves = (answer: Answer) => "decision" in answer && answer.decision === "approve";
  if (Object.values(answers).some(approves)) throw new BelayError("forbidden", HOW_TO_APPROVE);
  return answers;
}

export const errorResult = (text: string): CallToolResult => ({ content: [{ type: "text", text }], isError: true });

/** `sessionId` is absent when the session was not kept. */
export function resultOf(
  stop: TurnStop,
  sessionId: string | undefined,
  link: (file: SharedFile) => LinkedFile,
): CallToolResult {
  if (stop.type === "failure") return errorResult(`${stop.error.code}: ${stop.error.message}`);
  const { status, text, pending } = stop.reply;
  if (status === "interrupted") return errorResult("The turn was interrupted before it had an answer.");
  const structuredContent = { status, text, session_id: sessionId, ...(pending.length > 0 && { pending }) };
  const links = (stop.reply.files ?? [])
    .map(link)
    .flatMap(({ name, mediaType, size, url }) =>
      url ? [{ type: "resource_link" as const, uri: url, name, mimeType: mediaType, size }] : [],
    );
  if (status === "completed") return { content: [{ type: "text", text }, ...links], structuredContent };
  const lines = [
    ...(text ? [text, ""] : []),
    "The agent is suspended until the user answers:",
    ...pending.map((request) => `- ${request.id}: ${describeRequest(request)}`),
    `Ask them, then call again with session_id ${JSON.stringify(sessionId)} and answers by id, each "deny" or what was asked for.`,
    ...(pending.some(needsDecision) ? [HOW_TO_APPROVE] : []),
    ...(pending.some(({ kind }) => kind === "authorization") ? [HOW_TO_SIGN_IN] : []),
  ];
  return { content: [{ type: "text", text: lines.join("\n") }], structuredContent };
}
