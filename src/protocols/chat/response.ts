import type { Reply } from "../../core/event.ts";
import type { Usage } from "../../core/usage.ts";
import { HttpError } from "../../http/errors.ts";
import { describePending } from "../answers.ts";
import type { LinkedFile, LinkFile } from "../files.ts";
import type { FunctionCall } from "../request-checks.ts";
import type { TurnEvent, TurnStop } from "../turn-events.ts";

export interface Completion {
  id: string;
  created: number;
  model: string;
  /** The client asked for JSON, so it gets the output and no other text. */
  json: boolean;
  sessionId: string;
  /** The id under which the client sees a call of one of its tools. */
  callId(id: string): string;
  /** Text added after a question to the user. It names the session, so that their reply can find it. */
  signature: string;
  linkFile: LinkFile;
}

/** A turn may have run tools before it failed, so this tells OpenAI's clients not to retry automatically. */
function withoutRetry({ code, message, param }: HttpError): HttpError {
  return new HttpError(code, message, { param, headers: { "x-should-retry": "false" } });
}

function usageOf({ inputTokens, outputTokens, cachedTokens, reasoningTokens }: Usage): object {
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
    prompt_tokens_details: { cached_tokens: cachedTokens },
    completion_tokens_details: { reasoning_tokens: reasoningTokens },
  };
}

function finishReason({ stopReason }: Reply<unknown>): string {
  if (stopReason === "length" || stopReason === "budget") return "length";
  return stopReason === "refusal" ? "content_filter" : "stop";
}

/** A completion is only text, so a chat window shows a file as a link in it. */
const markdownLink = ({ name, url }: LinkedFile): string =>
  url ? `[${name.replace(/[\\[\]<>`*_]/g, "\\$&").replace(/\s/g, " ")}](${url})` : "";

interface Ending {
  reply: Reply<unknown>;
  /** What follows the model's own text. */
  closing: string;
  calls: FunctionCall[];
  finish: string;
  usage: object;
  extension: object;
}

function endingOf(completion: Completion, stop: TurnStop): Ending {
  if (stop.type === "failure") throw withoutRetry(stop.error);
  const { reply } = stop;
  if (reply.status === "interrupted") {
    throw withoutRetry(new HttpError("interrupted", "The turn was interrupted before it had an answer."));
  }
  const calls = reply.pending
    .filter(({ kind }) => kind === "external")
    .map(({ id, tool, args }): FunctionCall => {
      return { id: completion.callId(id), type: "function", function: { name: tool, arguments: JSON.stringify(args) } };
    });
  const asksUser = reply.status === "suspended" && !calls.length;
  const output = reply.output === undefined ? reply.text : JSON.stringify(reply.output);
  const answer = completion.json && reply.status === "completed" ? output : "";
  const files = reply.files?.map((file) => completion.linkFile(completion.sessionId, file));
  const links = completion.json || reply.status !== "completed" ? [] : (files ?? []).map(markdownLink);
  const suspension = { status: "suspended", session_id: completion.sessionId, pending: reply.pending };
  return {
    reply,
    closing: asksUser ? describePending(reply.pending) + completion.signature : answer + links.join("\n\n"),
    calls,
    finish: calls.length ? "tool_calls" : finishReason(reply),
    usage: usageOf(stop.usage),
    extension: asksUser || files ? { belay: { ...(asksUser && suspension), files } } : {},
  };
}

/** Collects a turn into one completion. `finish` throws an `HttpError` if the turn has no answer. */
export function createCompletion(completion: Completion): {
  read(event: TurnEvent): void;
  finish(stop: TurnStop): object;
} {
  const thoughts: string[] = [];
  let thinking = "";
  let streamedText = false;
  return {
    read(event) {
      if (event.type === "text_delta") streamedText = true;
      if (event.type === "thinking_delta") thinking += event.delta;
      if (event.type === "model_call_end") thoughts.push(thinking);
      if (event.type === "model_call_end" || event.type === "model_retry") thinking = "";
    },
    finish(stop) {
      const { reply, closing, calls, finish, usage, extension } = endingOf(completion, stop);
      const { id, created, model, json } = completion;
      const content = [streamedText && !json ? reply.text : "", closing].filter(Boolean).join("\n\n");
      const reasoning = [...thoughts, thinking].filter(Boolean).join("\n\n");
      const message = {
        role: "assistant",
        content: content || (calls.length ? null : ""),
        refusal: null,
        ...(reasoning && { reasoning_content: reasoning }),
        ...(calls.length > 0 && { tool_calls: calls }),
      };
      const choices = [{ index: 0, message, logprobs: null, finish_reason: finish }];
      return { id, object: "chat.completion", created, model, choices, usage, ...extension };
    },
  };
}

/** Converts each event to chunks. It throws an `HttpError` when the stream cannot continue. */
export function createChunker(completion: Completion, includeUsage: boolean): (event: TurnEvent) => object[] {
  const { id, created, model } = completion;
  const head = { id, object: "chat.completion.chunk", created, model };
  const lastBlock: { content?: string; reasoning_content?: string } = {};
  let begun = false;
  let attemptSentText = false;

  function chunk(delta: object, finish: string | null = null): object {
    const role = begun ? {} : { role: "assistant" };
    begun = true;
    return { ...head, choices: [{ index: 0, delta: { ...role, ...delta }, finish_reason: finish }] };
  }

  /** A completion has one message, so a turn's messages are joined with a blank line. */
  function textChunk(field: keyof typeof lastBlock, block: string, text: string): object {
    const gap = lastBlock[field] !== undefined && lastBlock[field] !== block ? "\n\n" : "";
    lastBlock[field] = block;
    return chunk({ [field]: gap + text });
  }

  return (event) => {
    switch (event.type) {
      case "model_call_start":
        attemptSentText = false;
        return [];
      case "thinking_delta":
        return [textChunk("reasoning_content", event.id, event.delta)];
      case "text_delta":
        if (completion.json) return [];
        attemptSentText = true;
        return [textChunk("content", event.id, event.delta)];
      case "model_retry": {
        if (!attemptSentText) return [];
        const message = `The answer broke off after part of it was sent. Send the request again. ${event.reason}`;
        throw withoutRetry(new HttpError("model_error", message));
      }
      case "reply":
      case "failure": {
        const { closing, calls, finish, usage, extension } = endingOf(completion, event);
        return [
          ...(closing ? [textChunk("content", "", closing)] : []),
          ...calls.map((call, index) => chunk({ tool_calls: [{ index, ...call }] })),
          { ...chunk({}, finish), ...extension },
          ...(includeUsage ? [{ ...head, choices: [], usage }] : []),
        ];
      }
      default:
        return [];
    }
  };
}
