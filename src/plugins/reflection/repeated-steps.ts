import { type Content, canonicalJson, type Message, REPEATED_RESULT_PREFIX, type ToolCall } from "../../kit.ts";

/** The longest cycle that is looked for, in steps. */
const MAX_PERIOD = 12;

/** A step's calls, and the place of its reply in the messages. Its results follow there. */
interface StepCalls {
  calls: ToolCall[];
  index: number;
}

/** The latest steps go round a cycle of `period` steps, and `length` steps are part of it. */
export interface Cycle {
  period: number;
  length: number;
  tools: string[];
}

/** Returns a function that gives the current turn's steps by age: 0 is the last. It reads only as far as it is asked. */
function stepsByAge(messages: readonly Message[]): (age: number) => StepCalls | undefined {
  const steps: StepCalls[] = [];
  let index = messages.length - 1;
  return (age) => {
    for (; steps.length <= age && index >= 0; index--) {
      const message = messages[index]!;
      if (message.role === "tool" || (message.role === "user" && message.reference)) continue;
      if (message.role === "user" || !message.toolCalls?.length) break;
      steps.push({ calls: message.toolCalls, index });
    }
    return steps[age];
  };
}

function resultOf({ id }: ToolCall, step: StepCalls, messages: readonly Message[]): Content | undefined {
  for (let index = step.index + 1; index < messages.length; index++) {
    const message = messages[index]!;
    if (message.role === "tool" && message.toolCallId === id) return message.content;
  }
  return undefined;
}

/** Eviction replaces a long repeated result with a pointer to the earlier one. */
const isPointer = (result: Content | undefined) =>
  typeof result === "string" && result.startsWith(REPEATED_RESULT_PREFIX);

function isSameResult(later: Content | undefined, earlier: Content | undefined): boolean {
  if (typeof later !== "string") return canonicalJson(later) === canonicalJson(earlier);
  return later === earlier || (isPointer(later) && !isPointer(earlier));
}

/** Each call is compared with many others, over several steps. */
const argumentTexts = new WeakMap<ToolCall, string>();

function argumentText(call: ToolCall): string {
  if (!argumentTexts.has(call)) argumentTexts.set(call, canonicalJson(call.args));
  return argumentTexts.get(call)!;
}

function isSameStep(later: StepCalls | undefined, earlier: StepCalls | undefined, messages: readonly Message[]) {
  if (!later || later.calls.length !== earlier?.calls.length) return false;
  return later.calls.every((call, place) => {
    const other = earlier.calls[place]!;
    return (
      call.name === other.name &&
      isSameResult(resultOf(call, later, messages), resultOf(other, earlier, messages)) &&
      argumentText(call) === argumentText(other)
    );
  });
}

/** The cycle of the same calls with the same results that the latest steps have followed for longest, if any. */
export function findCycle(messages: readonly Message[]): Cycle | undefined {
  const stepAt = stepsByAge(messages);
  let best = { period: 0, repeats: 0 };
  for (let period = 1; period <= MAX_PERIOD && stepAt(period); period++) {
    let repeats = 0;
    while (isSameStep(stepAt(repeats), stepAt(repeats + period), messages)) repeats++;
    if (repeats > best.repeats) best = { period, repeats };
  }
  const { period, repeats } = best;
  if (!repeats) return undefined;
  const round = Array.from({ length: period }, (_, place) => stepAt(period - 1 - place)!);
  const tools = new Set(round.flatMap(({ calls }) => calls.map(({ name }) => name)));
  return { period, length: period + repeats, tools: [...tools] };
}
