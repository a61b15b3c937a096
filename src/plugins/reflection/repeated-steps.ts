import { type Content, canonicalJson, type Message, REPEATED_RESULT_PREFIX, type ToolCall } from "../../kit.ts";

interface CallWithResult {
  call: ToolCall;
  result: Content | undefined;
}

/** The current turn's steps, the last first. */
function* stepsNewestFirst(messages: readonly Message[]): Generator<CallWithResult[]> {
  let results = new Map<string, Content>();
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index]!;
    if (message.role === "tool") results.set(message.toolCallId, message.content);
    else if (message.role === "user") {
      if (!message.reference) return;
    } else {
      if (!message.toolCalls?.length) return;
      yield message.toolCalls.map((call) => ({ call, result: results.get(call.id) }));
      results = new Map();
    }
  }
}

/** Eviction replaces a long repeated result with a pointer to the earlier one. */
const isPointer = (result: CallWithResult["result"]) =>
  typeof result === "string" && result.startsWith(REPEATED_RESULT_PREFIX);

function isSameCall(later: CallWithResult, earlier: CallWithResult): boolean {
  if (later.call.name !== earlier.call.name) return false;
  const sameResult =
    typeof later.result === "string"
      ? later.result === earlier.result || (isPointer(later.result) && !isPointer(earlier.result))
      : canonicalJson(later.result) === canonicalJson(earlier.result);
  return sameResult && canonicalJson(later.call.args) === canonicalJson(earlier.call.args);
}

function isSameStep(later: CallWithResult[], earlier: CallWithResult[]): boolean {
  return later.length === earlier.length && later.every((call, index) => isSameCall(call, earlier[index]!));
}

/** Counts the latest steps that made the same calls and got the same results. Stops counting at `max`. */
export function countRepeatedSteps(messages: readonly Message[], max: number): { count: number; tools: string[] } {
  let later: CallWithResult[] | undefined;
  let count = 0;
  for (const step of stepsNewestFirst(messages)) {
    if (later && !isSameStep(later, step)) break;
    later = step;
    count++;
    if (count >= max) break;
  }
  return { count, tools: [...new Set(later?.map(({ call }) => call.name))] };
}
