import { type Content, canonicalJson, type Message, REPEATED_RESULT_PREFIX, type ToolCall } from "../../kit.ts";

interface Outcome {
  call: ToolCall;
  result: Content | undefined;
}

/** The current turn's steps, the last first. */
function* stepsBack(messages: readonly Message[]): Generator<Outcome[]> {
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

const isPointer = (result: Outcome["result"]) =>
  typeof result === "string" && result.startsWith(REPEATED_RESULT_PREFIX);

function repeats(later: Outcome, earlier: Outcome): boolean {
  if (later.call.name !== earlier.call.name) return false;
  const sameResult =
    typeof later.result === "string"
      ? later.result === earlier.result || (isPointer(later.result) && !isPointer(earlier.result))
      : canonicalJson(later.result) === canonicalJson(earlier.result);
  return sameResult && canonicalJson(later.call.args) === canonicalJson(earlier.call.args);
}

/** How many steps in a row, counting no further than `most`, made the same calls and got the same results. */
export function streakOf(messages: readonly Message[], most: number): { count: number; tools: string[] } {
  let later: Outcome[] | undefined;
  let count = 0;
  for (const step of stepsBack(messages)) {
    if (later && (later.length !== step.length || !later.every((outcome, index) => repeats(outcome, step[index]!))))
      break;
    later = step;
    if (++count >= most) break;
  }
  return { count, tools: [...new Set(later?.map(({ call }) => call.name))] };
}
