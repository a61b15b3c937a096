import type { StepKind } from "../../core/event.ts";
import type { Fact, StepEndFact } from "../../session/facts.ts";
import { callsIn } from "./log-cursor.ts";

export interface RecordedStep {
  name: string;
  kind: StepKind;
  /** `started` if it is still open where the recording ends. */
  status: "started" | StepEndFact["status"];
  /** 0 for a step of the outermost workflow, 1 for one of a workflow that this calls, and so on. */
  depth: number;
}

export interface RecordedWorkflow {
  /** From 1. */
  turn: number;
  name: string;
  /** In the order in which they started. */
  steps: RecordedStep[];
}

/** Each call of a workflow or a script that has a step. */
export function recordedWorkflows(facts: Fact[]): RecordedWorkflow[] {
  const toolNames = new Map<string, string>();
  const workflows = new Map<string, RecordedWorkflow>();
  const steps = new Map<string, RecordedStep>();
  let turn = 0;
  for (const fact of facts) {
    if (fact.type === "turn") turn++;
    for (const { id, name } of callsIn(fact)) toolNames.set(id, name);
    if (fact.type !== "step") continue;
    const { callId, parentId, id, name, kind, status } = fact;
    if (status !== "started") {
      steps.get(id)!.status = status;
      continue;
    }
    const key = `${turn} ${callId}`;
    if (!workflows.has(key)) workflows.set(key, { turn, name: toolNames.get(callId) ?? callId, steps: [] });
    const step = { name, kind, status, depth: parentId ? steps.get(parentId)!.depth + 1 : 0 };
    steps.set(id, step);
    workflows.get(key)!.steps.push(step);
  }
  return [...workflows.values()];
}
