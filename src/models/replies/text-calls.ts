import type { ToolSpec } from "../../core/model.ts";
import { isBlank } from "../../lib/text.ts";
import { nameOfBrokenCall, opensCall, parseCalls, type WrittenCall } from "./call-markup.ts";
import { createCodeTracker } from "./code-tracker.ts";

/** A parse that fails may read the rest of the text, so their number is limited. */
const MAX_PARSES = 100;

interface TextCalls {
  /** Where their markup starts. It goes on to the end of the text. */
  start: number;
  calls: WrittenCall[];
  /** The name of a call that cannot be read or is not offered, beside or in place of `calls`. */
  broken?: string;
}

/** Finds tool calls that are written as markup: outside code, at the end of `text`, and naming a tool on offer. */
export function findTextCalls(
  text: string,
  tools: ToolSpec[],
  isOffered: (name: string) => boolean,
): TextCalls | undefined {
  const code = createCodeTracker();
  let tracked = 0;
  let parses = 0;
  for (let start = text.indexOf("<"); start >= 0; start = text.indexOf("<", Math.max(start + 1, tracked))) {
    if (opensCall(text, start) !== "yes") continue;
    code.push(text.slice(tracked, start));
    tracked = start;
    if (code.isInCode()) continue;
    if (++parses > MAX_PARSES) return undefined;

    const { calls, end } = parseCalls(text, start, tools);
    const rest = text.slice(end);
    if (isBlank(rest)) {
      if (!calls.some(({ name }) => isOffered(name))) return undefined;
      return { start, calls, broken: calls.find(({ name }) => !isOffered(name))?.name };
    }
    const broken = nameOfBrokenCall(rest);
    if (broken !== undefined && isOffered(broken)) return { start, calls, broken };
    tracked = end;
  }
  return undefined;
}

interface CallHolder {
  push(piece: string): void;
  /** Whether a call's markup has started. Everything from there on is held. */
  isHolding(): boolean;
  /** Returns what is held, and goes back to passing text on. */
  take(): string;
}

/** Passes streamed text to `show`, but holds back what may be a call: only the reply's end tells whether it is one. */
export function createCallHolder(show: (text: string) => void): CallHolder {
  const code = createCodeTracker();
  let held = "";
  let isHolding = false;

  /** How much of `text` is surely not a call. */
  function plainLength(text: string): number {
    let tracked = 0;
    for (let index = text.indexOf("<"); index >= 0; index = text.indexOf("<", index + 1)) {
      code.push(text.slice(tracked, index));
      tracked = index;
      const opens = code.isInCode() ? "no" : opensCall(text, index);
      if (opens === "no") continue;
      isHolding = opens === "yes";
      return index;
    }
    code.push(text.slice(tracked));
    return text.length;
  }

  return {
    push(piece) {
      held += piece;
      if (isHolding) return;
      const plain = held.slice(0, plainLength(held));
      held = held.slice(plain.length);
      if (plain) show(plain);
    },
    isHolding: () => isHolding,
    take() {
      const taken = held;
      held = "";
      isHolding = false;
      return taken;
    },
  };
}
