import type { RewindResult } from "../core/agent.ts";
import type { Task } from "../core/context.ts";
import type { ToolCall } from "../core/message.ts";
import type { Fact, StepEndFact, Target } from "./facts.ts";

/** The shell's tool. A command that fails has run all the same, and may have done most of its work. */
const RUNS_COMMANDS = "execute";

interface SeenCall extends Target {
  /** It changes something, and has begun to run. */
  hasStarted?: boolean;
  /** It has begun to run, and counts even if it fails. */
  countsIfFailed?: boolean;
  /** Its steps or its child do the work, and their writes are listed in its place. */
  delegates?: boolean;
  /** It is a workflow, and a step that is not a tool call has changed something. */
  wroteInStep?: boolean;
}

/** Finds the calls that changed something, in the facts of whole turns. */
export interface WriteFinder {
  add(fact: Fact): void;
  /** The children that the turns started. */
  readonly tasks: Task[];
  /** The writes that succeeded, the commands that failed, and those that are still running. */
  writes(): RewindResult["writes"];
}

/**
 * An idempotent call counts if its tool is one of `ownTools`, the user's own: a later call gets another idempotency key,
 * so it may take effect again. Those of plugins, such as the one that sets the todos, do not.
 */
export function createWriteFinder(ownTools: readonly { name: string }[]): WriteFinder {
  const open = new Map<string, SeenCall>();
  const done: SeenCall[] = [];
  const tasks: Task[] = [];
  /** By request id: the call that a person is asked about, because it may have happened. */
  const uncertain = new Map<string, string>();
  const isWrite = (call: SeenCall, succeeded: boolean) =>
    call.wroteInStep || ((succeeded || call.countsIfFailed) && call.hasStarted && !call.delegates);

  function update(id: string | undefined, change: Partial<SeenCall>): void {
    const call = id === undefined ? undefined : open.get(id);
    if (call) Object.assign(call, change);
  }

  function openCalls(calls: ToolCall[] = [], targets?: Record<string, Target>): void {
    for (const { id, name, args } of calls) open.set(id, { name, args, ...targets?.[id] });
  }

  function close(id: string, succeeded: boolean): void {
    const call = open.get(id);
    open.delete(id);
    if (call && isWrite(call, succeeded)) done.push(call);
  }

  function endStep({ id, kind, write, parentId, callId }: StepEndFact): void {
    if (kind !== "call") {
      open.delete(id);
      if (write) update(parentId ?? callId, { wroteInStep: true });
      return;
    }
    // An external tool's call logs no start.
    update(id, { hasStarted: true });
    close(id, write === "done");
  }

  function add(fact: Fact): void {
    if (fact.type === "reply") {
      openCalls(fact.message.toolCalls, fact.targets);
    } else if (fact.type === "messages" && fact.as === "run" && fact.messages[0]?.role === "assistant") {
      openCalls(fact.messages[0].toolCalls);
    } else if (fact.type === "started") {
      const name = (fact.target ?? open.get(fact.callId))?.name;
      const isOwn = ownTools.some((tool) => tool.name === name);
      const hasStarted = fact.effect === "write" || isOwn;
      update(fact.callId, { hasStarted, countsIfFailed: name === RUNS_COMMANDS && !isOwn, ...fact.target });
    } else if (fact.type === "asked" && fact.request.kind === "uncertain") {
      uncertain.set(fact.request.id, fact.callId);
    } else if (fact.type === "answered" && "result" in fact.answer) {
      // The person says that it has happened, though it may not have started in this turn.
      update(uncertain.get(fact.request.id), { hasStarted: true });
    } else if (fact.type === "result") {
      close(fact.message.toolCallId, !fact.message.isError);
    } else if (fact.type === "task") {
      update(fact.callId, { delegates: true });
      if (fact.fresh) tasks.push(fact.task);
    } else if (fact.type === "step" && fact.status === "started") {
      update(fact.parentId ?? fact.callId, { delegates: true });
      if (fact.kind === "call") open.set(fact.id, { name: fact.name, args: fact.args ?? {} });
    } else if (fact.type === "step") {
      endStep(fact);
    }
  }

  return {
    add,
    tasks,
    writes() {
      const running = [...open.values()].filter((call) => isWrite(call, true));
      return [...done, ...running].map(({ name, args }) => ({ tool: name, args }));
    },
  };
}
