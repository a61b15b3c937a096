import { posix } from "node:path";
import { messageOf } from "../../core/errors.ts";
import type { Reply } from "../../core/event.ts";
import type { Input, Message } from "../../core/message.ts";
import { budgetLeft, isBudgetSpent } from "../../engine/budget.ts";
import { prepareTurn } from "../../engine/context/prepare-turn.ts";
import { createRun } from "../../engine/create-run.ts";
import { runMiddleware } from "../../engine/middleware.ts";
import type { Run } from "../../engine/run.ts";
import { runStateReadyHooks } from "../../engine/turn.ts";
import { isDefinition, isUnderAny } from "../../environments/paths.ts";
import { namedPaths } from "../../plugins/checkpoints/named-paths.ts";
import { acceptInput, toMessages } from "../../session/input.ts";
import { recordedCallAt, replayCall } from "./call.ts";
import { compareMessages, type Difference, type Mismatch } from "./difference.ts";
import { beginsRun, type FactOf, type LogCursor } from "./log-cursor.ts";
import type { ReplayAgent } from "./replay-agent.ts";
import { MAX_CALLS, nextReplyPosition, type ReplayedRun, replayStep } from "./step.ts";

const MODEL_AND_TOOL_FACTS = new Set(["reply", "started", "asked", "result"]);

/** The position at which the run that starts at the cursor ends. */
function endOfRun({ facts, position }: LogCursor): number {
  for (let at = position; at < facts.length; at++) {
    if (facts[at]!.type === "stop") return at + 1;
    if (beginsRun(facts[at]!)) return at;
  }
  return facts.length;
}

const isProjectSetUp = isUnderAny(["CLAUDE.md", ".claude", ".agents"]);
const isInPrompt = (path: string) => [isDefinition, isProjectSetUp].some((test) => test(posix.normalize(path)));

/**
 * Whether the session later writes a file that defines the agent. If so, today's file is not the one that this run
 * read.
 */
function editsOwnDefinition({ facts, position }: LogCursor): boolean {
  const writes = new Set<string>();
  return facts.some((fact, at) => {
    if (fact.type === "result") return at >= position && !fact.message.isError && writes.has(fact.message.toolCallId);
    if (fact.type !== "reply") return false;
    for (const call of fact.message.toolCalls ?? []) {
      const { name, args } = fact.targets?.[call.id] ?? call;
      if (name === "propose_skill" || namedPaths(name, args).some(isInPrompt)) writes.add(call.id);
    }
    return false;
  });
}

/**
 * The forms in which the caller may have given this input. The log does not say whether it was content or a list of
 * messages.
 */
function possibleInputs(messages: Message[]): Input[] {
  const [only] = messages;
  const isPlain = messages.length === 1 && only!.role === "user" && !only!.name;
  return structuredClone(isPlain ? [only!.content, messages] : [messages]);
}

function replyOf({ journal, sessionId }: Run): Reply<unknown> {
  const { id, text, usage, stop } = journal.control.turn!;
  const status = !stop || stop.status === "failed" ? "interrupted" : stop.status;
  const { stopReason, output, pending = [] } = stop ?? {};
  return { status, stopReason, output, text, usage, pending, sessionId, turnId: id } as Reply<unknown>;
}

async function replayFacts(
  agent: ReplayAgent,
  run: Run,
  afterInput: number,
  end: number,
): Promise<Mismatch | undefined> {
  const { cursor, sideCalls } = agent;
  const sideCallsBefore = sideCalls.calls;
  await runStateReadyHooks(run);
  cursor.playTo(afterInput);
  const setup = agent.mcp.withRecordedToolList(await prepareTurn(run));
  let skipPromptReason: string | undefined;
  if (sideCalls.calls > sideCallsBefore) {
    skipPromptReason =
      "A hook asks a model, whose reply is not recorded, so the system prompt and tools are taken as they were.";
  } else if (editsOwnDefinition(cursor)) {
    skipPromptReason =
      "The session changed the agent's own files, so until then the system prompt and tools are taken as they were.";
  }
  const replayed: ReplayedRun = { agent, run, setup, skipPromptReason };
  const replayedCalls = new Set<string>();

  while (cursor.position < end) {
    const fact = cursor.facts[cursor.position]!;
    const reply = nextReplyPosition(cursor);
    if (reply !== undefined) {
      const found = await replayStep(replayed, reply);
      if (found) return found;
      continue;
    }
    const recordedCall = recordedCallAt(cursor);
    if (recordedCall && !replayedCalls.has(recordedCall.key)) {
      replayedCalls.add(recordedCall.key);
      const found = await replayCall(replayed, recordedCall);
      if (found) return found;
    }
    if (fact.type === "stop" && fact.stopReason === "budget") {
      const left = budgetLeft(run);
      if (left.ms === undefined && !isBudgetSpent(left))
        return { part: "flow", summary: "the budget was spent here, and today the turn would go on." };
    }
    cursor.playTo(cursor.position + 1);
  }
  return undefined;
}

/** Replays the run inside `onAgent`, as the engine runs it, since later hooks may rely on what that hook sets up. */
async function replayThroughMiddleware(agent: ReplayAgent, end: number): Promise<Mismatch | undefined> {
  const { cursor, host, sideCalls, notes } = agent;
  const span = cursor.facts.slice(cursor.position, end);
  const input = span.find((fact): fact is FactOf<"messages"> => fact.type === "messages" && fact.as === "input");
  const afterInput = cursor.position + (input ? span.indexOf(input) + 1 : 0);
  const { run, loadLocals } = createRun(host, () => {});
  await loadLocals();
  if (input?.rewritten) notes.add("A middleware rewrote the input of some turns, which is taken as it was recorded.");

  const sideCallsBefore = sideCalls.calls;
  const cannotCompareInput = () => input?.rewritten || sideCalls.calls > sideCallsBefore;
  let replaying: Promise<Mismatch | undefined> | undefined;
  let firstMismatch: Mismatch | undefined;
  for (const form of possibleInputs(input?.messages ?? [])) {
    let mismatch: Mismatch | undefined = {
      part: "flow",
      summary: "today a middleware answers, and no model is asked.",
    };
    let calls = 0;
    const innermost = async (passed: Input) => {
      if (++calls > MAX_CALLS) throw new Error("it runs the turn again and again");
      if (!replaying && input && passed !== form && !cannotCompareInput()) {
        const messages = toMessages(acceptInput(passed), () => "call");
        const changed = await compareMessages(input.messages, messages);
        mismatch = changed && { ...changed, summary: "a middleware changes the input." };
        if (mismatch) return replyOf(run);
      }
      replaying ??= replayFacts(agent, run, afterInput, end);
      await replaying;
      return replyOf(run);
    };
    await runMiddleware(host.definition.middleware, "onAgent", form, run.ctx, innermost).catch((error) => {
      mismatch = { part: "flow", summary: `today a middleware fails the turn: ${messageOf(error)}` };
    });
    if (replaying) return replaying;
    if (cannotCompareInput()) return replayFacts(agent, run, afterInput, end);
    firstMismatch ??= mismatch;
  }
  return firstMismatch;
}

/** Replays the run that starts at the cursor, unless it never reached a model or a tool. */
export async function replayRun(agent: ReplayAgent): Promise<Difference | undefined> {
  const { cursor } = agent;
  const end = endOfRun(cursor);
  const reachedModelOrTool = cursor.facts
    .slice(cursor.position, end)
    .some(({ type }) => MODEL_AND_TOOL_FACTS.has(type));
  if (!reachedModelOrTool || cursor.journal.control.turn?.status !== "running") return undefined;
  const found = await replayThroughMiddleware(agent, end).catch(
    (error): Mismatch => ({ part: "flow", summary: `today the turn fails: ${messageOf(error)}` }),
  );
  if (!found) return undefined;
  const { id, iters } = cursor.journal.control.turn;
  const turn = cursor.facts.slice(0, cursor.position).filter(({ type }) => type === "turn").length;
  return { turn, step: iters + 1, turnId: id, ...found };
}
