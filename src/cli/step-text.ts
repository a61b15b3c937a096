import type { StepEvent } from "../core/event.ts";
import { oneLine } from "./terminal-text.ts";

function subjectOf({ kind, name }: StepEvent): string {
  if (kind === "signal") return `wait for the signal ${name}`;
  if (kind === "question") return "ask a person";
  return kind === "agent" && name !== "agent" ? `agent ${name}` : name;
}

/** A workflow's step in one line: what it does or waits for, and until when. */
export function stepText(step: StepEvent): string {
  const subject = oneLine(subjectOf(step), 120);
  return step.until === undefined ? subject : `${subject} until ${new Date(step.until).toISOString()}`;
}
