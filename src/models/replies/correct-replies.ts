import { type Model, type ModelCall, ModelError, type ModelReply, type ToolSpec } from "../../core/model.ts";
import { isBlank } from "../../lib/text.ts";
import { createDeltaFilter } from "./delta-filter.ts";
import { splitAtLoneThinkTag } from "./lone-think-tag.ts";
import { findTextCalls } from "./text-calls.ts";

const PARSER_ADVICE = "On a server of your own, turn on the tool-call parser for this model";
const LONE_TAG =
  "The model's reasoning came as text that ends in </think>. It is stored as thinking, but a stream has shown it as " +
  "text. To prevent that, set the model's startsThinking: true.";

function moveReasoningOutOfText(reply: ModelReply, call: ModelCall): ModelReply {
  const split = splitAtLoneThinkTag(reply.text);
  if (!split) return reply;
  call.reportCorrection?.("lone_think_tag", LONE_TAG);
  const thinking = [reply.thinking, split.thinking].filter(Boolean).join("\n");
  return { ...reply, text: split.text, thinking: thinking || undefined };
}

/** Turns the markup at the end of the reply's text, or of its thinking if it has no text, into tool calls. */
function readTextCalls(reply: ModelReply, tools: ToolSpec[], call: ModelCall): ModelReply {
  const { finishReason, usage, toolCalls: parsedCalls = [] } = reply;
  const wasStopped = finishReason === "length" || finishReason === "refusal";
  const field = isBlank(reply.text) && !wasStopped ? "thinking" : "text";
  const written = reply[field] ?? "";
  const isOffered = (name: string) => tools.some((tool) => tool.name === name) || (call.isDeferred?.(name) ?? false);
  const found = findTextCalls(written, tools, isOffered);
  if (!found) return reply;
  const withoutMarkup = { ...reply, [field]: written.slice(0, found.start) };

  if (parsedCalls.length) {
    // Some servers send a call both ways.
    const isCopy = !found.broken && found.calls.every(({ name }) => parsedCalls.some((each) => each.name === name));
    return isCopy ? withoutMarkup : reply;
  }
  if (found.broken !== undefined && !wasStopped) {
    const message = `it wrote a tool call as text that cannot be read. ${PARSER_ADVICE}`;
    throw new ModelError("transient", message, { correction: "malformed_call", usage });
  }
  call.reportCorrection?.(
    "call_as_text",
    `The model wrote a tool call as text, which was read as a call. ${PARSER_ADVICE}.`,
  );
  // The engine tells the model that a last call with no arguments was cut off.
  const cutCalls = found.broken === undefined ? [] : [{ name: found.broken, arguments: "" }];
  const offeredCalls = found.calls.filter(({ name }) => isOffered(name));
  return {
    ...withoutMarkup,
    toolCalls: [...offeredCalls, ...cutCalls],
    finishReason: wasStopped ? finishReason : "tool_calls",
  };
}

function markIfEmpty(reply: ModelReply): ModelReply {
  if (!isBlank(reply.text)) return reply;
  const { toolCalls, finishReason } = reply;
  const isExplained = toolCalls?.length || finishReason === "length" || finishReason === "refusal";
  return { ...reply, text: "", ...(!isExplained && { empty: true }) };
}

/** Wraps a wire's `generate`, so that reasoning and tool calls which a server left in the text reach their own fields. */
export function correctReplies(generate: Model["generate"]): Model["generate"] {
  return async (request, call) => {
    const deltas = createDeltaFilter(request, call);
    const written = moveReasoningOutOfText(await generate(request, { ...call, emit: deltas.push }), call);
    const reply = request.tools.length ? readTextCalls(written, request.tools, call) : written;
    for (const field of ["thinking", "text"] as const) {
      const final = reply[field] ?? "";
      deltas.end(field, final, (written[field] ?? "").length - final.length);
    }
    return markIfEmpty(reply);
  };
}
