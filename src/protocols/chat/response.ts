import type { Reply } from "../../core/event.ts";
import type { Usage } from "../../core/usage.ts";
import { HttpError } from "../../http/errors.ts";
import { describePending } from "../answers.ts";
import type { FunctionCall } from "../body.ts";
import type { Step, Stop } from "../steps.ts";

export interface Completion {
  id: string;
  created: number;
  model: string;
  /** The client asked for JSON, so it gets the output and no other text. */
  json: boolean;
  sessionId: string;
  /** The id under which the client sees a call of one of its tools. */
  callId(id: string): string;
  /** Follows a question to the user, so that their reply can be led back to the session. */
  signature: string;
}

/** A turn may have acted before it failed, so OpenAI's clients are told not to send the request again unasked. */
function failure({ code, message, param }: HttpError): HttpError {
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

interface Ending {
  reply: Reply<unknown>;
  /** What follows the model's own text. */
  closing: string;
  calls: FunctionCall[];
  finish: string;
  usage: object;
  extension: object;
}

function endingOf(completion: Completion, stop: Stop): Ending {
  if (stop.type === "failure") throw failure(stop.refusal);
  const { reply } = stop;
  if (reply.status === "interrupted") {
    throw failure(new HttpError("interrupted", "The turn was interrupted before it had an answer."));
  }
  const calls = reply.pending
    .filter(({ kind }) => kind === "external")
    .map(({ id, tool, args }): FunctionCall => {
      return { id: completion.callId(id), type: "function", function: { name: tool, arguments: JSON.stringify(args) } };
    });
  const asks = reply.status === "suspended" && !calls.length;
  const output = reply.output === undefined ? reply.text : JSON.stringify(reply.output);
  const answer = completion.json && reply.status === "completed" ? output : "";
  return {
    reply,
    closing: asks ? describePending(reply.pending) + completion.signature : answer,
    calls,
    finish: calls.length ? "tool_calls" : finishReason(reply),
    usage: usageOf(stop.usage),
    extension: asks ? { belay: { status: "suspended", session_id: completion.sessionId, pending: reply.pending } } : {},
  };
}

/** Gathers a turn into one completion. `finish` throws a refusal if the turn has no answer. */
export function createCompletion(completion: Completion): { read(step: Step): void; finish(stop: Stop): object } {
  const thoughts: string[] = [];
  let thinking = "";
  let spoke = false;
  return {
    read(step) {
      if (step.type === "text_delta") spoke = true;
      if (step.type === "thinking_delta") thinking += step.delta;
      if (step.type === "model_call_end") thoughts.push(thinking);
      if (step.type === "model_call_end" || step.type === "model_retry") thinking = "";
    },
    finish(stop) {
      const { reply, closing, calls, finish, usage, extension } = endingOf(completion, stop);
      const { id, created, model, json } = completion;
      const content = [spoke && !json ? reply.text : "", closing].filter(Boolean).join("\n\n");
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

/** Gives the chunks of each step. It throws a refusal where the stream cannot go on. */
export function createChunker(completion: Completion, includeUsage: boolean): (step: Step) => object[] {
  const { id, created, model } = completion;
  const head = { id, object: "chat.completion.chunk", created, model };
  const lastBlock: { content?: string; reasoning_content?: string } = {};
  let begun = false;
  let attemptSpoke = false;

  function chunk(delta: object, finish: string | null = null): object {
    const role = begun ? {} : { role: "assistant" };
    begun = true;
    return { ...head, choices: [{ index: 0, delta: { ...role, ...delta }, finish_reason: finish }] };
  }

  /** The protocol has one message, so a turn's several are parted by a blank line. */
  function say(field: keyof typeof lastBlock, block: string, text: string): object {
    const gap = lastBlock[field] !== undefined && lastBlock[field] !== block ? "\n\n" : "";
    lastBlock[field] = block;
    return chunk({ [field]: gap + text });
  }

  return (step) => {
    switch (step.type) {
      case "model_call_start":
        attemptSpoke = false;
        return [];
      case "thinking_delta":
        return [say("reasoning_content", step.id, step.delta)];
      case "text_delta":
        if (completion.json) return [];
        attemptSpoke = true;
        return [say("content", step.id, step.delta)];
      case "model_retry": {
        if (!attemptSpoke) return [];
        const message = `The answer broke off after part of it was sent. Send the request again. ${step.reason}`;
        throw failure(new HttpError("model_error", message));
      }
      case "reply":
      case "failure": {
        const { closing, calls, finish, usage, extension } = endingOf(completion, step);
        return [
          ...(closing ? [say("content", "", closing)] : []),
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
