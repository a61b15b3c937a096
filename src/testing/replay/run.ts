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
import { isDefinition } from "../../environments/paths.ts";
import { acceptInput, toMessages } from "../../session/input.ts";
import { callDue, replayCall } from "./call.ts";
import { compareMessages, type Difference, type Finding } from "./difference.ts";
import { beginsRun, type FactOf, type Tape } from "./log-cursor.ts";
import type { Stage } from "./replay-agent.ts";
import { MOST_CALLS, replayStep, replyAhead, type Scene } from "./step.ts";

/** Where the run that starts at the tape's position ends. */
function endOfRun({ facts, position }: Tape): number {
  for (let at = position; at < facts.length; at++) {
    if (facts[at]!.type === "stop") return at + 1;
    if (beginsRun(facts[at]!)) return at;
  }
  return facts.length;
}

/** Whether the session goes on to write a file that defines the agent, which today is therefore not as it was. */
function redefinesItself({ facts, position }: Tape): boolean {
  const writes = new Set<string>();
  return facts.some((fact, at) => {
    if (fact.type === "result") return at >= position && !fact.message.isError && writes.has(fact.message.toolCallId);
    if (fact.type !== "reply") return false;
    for (const call of fact.message.toolCalls ?? []) {
      const { name, args } = fact.targets?.[call.id] ?? call;
      const writesFile = name === "write_file" || name === "edit_file";
      if (name === "propose_skill" || (writesFile && isDefinition(posix.normalize(String(args.path)))))
        writes.add(call.id);
    }
    return false;
  });
}

/** The log keeps messages, and not whether the caller wrote them as a string or as parts. */
function formsOf(messages: Message[]): Input[] {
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

async function walk(stage: Stage, run: Run, opening: number, end: number): Promise<Finding | undefined> {
  const { tape, aside } = stage;
  const asked = aside.calls;
  await runStateReadyHooks(run);
  tape.playTo(opening);
  const setup = await prepareTurn(run);
  const excuse =
    aside.calls > asked
      ? "A hook asks a model, whose reply is not recorded, so the system prompt and tools are taken as they were."
      : redefinesItself(tape)
        ? "The session changed the agent's own files, so until then the system prompt and tools are taken as they were."
        : undefined;
  const scene: Scene = { stage, run, setup, excuse };
  const tried = new Set<string>();

  while (tape.position < end) {
    const fact = tape.facts[tape.position]!;
    const reply = replyAhead(tape);
    if (reply !== undefined) {
      const found = await replayStep(scene, reply);
      if (found) return found;
      continue;
    }
    const due = callDue(tape);
    if (due && !tried.has(due.key)) {
      tried.add(due.key);
      const found = await replayCall(scene, due);
      if (found) return found;
    }
    if (fact.type === "stop" && fact.stopReason === "budget") {
      const left = budgetLeft(run);
      if (left.ms === undefined && !isBudgetSpent(left))
        return { part: "flow", summary: "the budget was spent here, and today the turn would go on." };
    }
    tape.playTo(tape.position + 1);
  }
  return undefined;
}

/** Walks the run inside `onAgent`, as the engine does, since the later hooks may rely on what that one sets up. */
async function enter(stage: Stage, end: number): Promise<Finding | undefined> {
  const { tape, host, aside, notes } = stage;
  const span = tape.facts.slice(tape.position, end);
  const input = span.find((fact): fact is FactOf<"messages"> => fact.type === "messages" && fact.as === "input");
  const opening = tape.position + (input ? span.indexOf(input) + 1 : 0);
  const { run, loadLocals } = createRun(host, () => {});
  await loadLocals();
  if (input?.rewritten) notes.add("A middleware rewrote the input of some turns, which is taken as it was recorded.");

  const asked = aside.calls;
  const isUnknowable = () => input?.rewritten || aside.calls > asked;
  let walked: Promise<Finding | undefined> | undefined;
  let firstObstacle: Finding | undefined;
  for (const form of formsOf(input?.messages ?? [])) {
    let obstacle: Finding | undefined = { part: "flow", summary: "today a middleware answers, and no model is asked." };
    let calls = 0;
    const innermost = async (passed: Input) => {
      if (++calls > MOST_CALLS) throw new Error("it runs the turn again and again");
      if (!walked && input && passed !== form && !isUnknowable()) {
        const messages = toMessages(acceptInput(passed), () => "call");
        const changed = await compareMessages(input.messages, messages);
        obstacle = changed && { ...changed, summary: "a middleware changes the input." };
        if (obstacle) return replyOf(run);
      }
      walked ??= walk(stage, run, opening, end);
      await walked;
      return replyOf(run);
    };
    await runMiddleware(host.definition.middleware, "onAgent", form, run.ctx, innermost).catch((error) => {
      obstacle = { part: "flow", summary: `today a middleware fails the turn: ${messageOf(error)}` };
    });
    if (walked) return walked;
    if (isUnknowable()) return walk(stage, run, opening, end);
    firstObstacle ??= obstacle;
  }
  return firstObstacle;
}

/** Replays the run that starts at the tape's position, unless it never reached a model or a tool. */
export async function replayRun(stage: Stage): Promise<Difference | undefined> {
  const { tape } = stage;
  const end = endOfRun(tape);
  const acted = tape.facts.slice(tape.position, end).some(({ type }) => /^(reply|started|asked|result)$/.test(type));
  if (!acted || tape.journal.control.turn?.status !== "running") return undefined;
  const found = await enter(stage, end).catch(
    (error): Finding => ({ part: "flow", summary: `today the turn fails: ${messageOf(error)}` }),
  );
  if (!found) return undefined;
  const { id, iters } = tape.journal.control.turn;
  const turn = tape.facts.slice(0, tape.position).filter(({ type }) => type === "turn").length;
  return { turn, step: iters + 1, turnId: id, ...found };
}
