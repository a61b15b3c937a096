import { type FinishReason, ModelError, type ModelReply } from "../core/model.ts";
import { clip } from "../lib/text.ts";
import { MALFORMED_CALL } from "./failure.ts";

export const MALFORMED_REASON = /malformed_function_call|unexpected_tool_call/i;
const CUT = /length|max_(output_)?tokens/i;
const REFUSED = /content[_-]filter|sensitive|safety|refusal|recitation|prohibited|blocklist|guardrail|spii/i;
const FINISHED = /^(stop|eos|eot|end|complete|finish(ed)?$|done|normal|success|tool[_-]?(call|use)|function_call$)/i;

/** Reads a provider's word for why a reply ended. Throws for any word that does not say that the reply can be used. */
export function readFinishReason(reason: string, hasCalls: boolean, usage: ModelReply["usage"]): FinishReason {
  if (MALFORMED_REASON.test(reason)) {
    const message = `The model wrote a tool call that the provider could not read (${clip(reason, 80)}).`;
    throw new ModelError("transient", message, { correction: MALFORMED_CALL, usage });
  }
  if (CUT.test(reason)) return "length";
  if (REFUSED.test(reason)) return "refusal";
  if (FINISHED.test(reason)) return hasCalls ? "tool_calls" : "stop";
  throw new ModelError("transient", `The provider broke off its reply (${clip(reason, 80)}).`, { usage });
}
