import type { Difference } from "./difference.ts";
import type { RecordedWorkflow } from "./workflow-steps.ts";

export interface Report {
  same: boolean;
  sessionId: string;
  userId?: string;
  /** How many turns and requests the recording has. */
  turns: number;
  requests: number;
  difference?: Difference;
  /** Absent if the recording has no step of a workflow. */
  workflows?: RecordedWorkflow[];
  /** What could not be compared. */
  notes: string[];
}

/** The text report gives at most this many lines for one workflow. */
const MAX_LINES = 50;

/** A heading, and a line for each step. Equal lines in a row become one. */
function workflowText({ turn, name, steps }: RecordedWorkflow): string {
  const lines: { text: string; count: number }[] = [];
  for (const step of steps) {
    const label = step.name === step.kind ? step.name : `${step.kind} ${step.name}`;
    const text = `${"  ".repeat(step.depth + 1)}${label}: ${step.status}`;
    const last = lines.at(-1);
    if (last?.text === text) last.count++;
    else lines.push({ text, count: 1 });
  }
  const shown = lines.slice(0, MAX_LINES).map(({ text, count }) => (count > 1 ? `${text} (${count} times)` : text));
  if (lines.length > MAX_LINES) shown.push(`  … --json lists all ${steps.length} steps.`);
  return [`Turn ${turn}, the recorded steps of ${name}:`, ...shown].join("\n");
}

const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function reportText({ difference, turns, requests, workflows = [], notes }: Report): string {
  const result = difference
    ? [`Differs at turn ${difference.turn}, step ${difference.step}: ${difference.summary}`, difference.diff]
    : [`Same: ${plural(requests, "request")} in ${plural(turns, "turn")}.`];
  return [...result, ...workflows.map(workflowText), notes.map((note) => `Note: ${note}`).join("\n")]
    .filter(Boolean)
    .join("\n\n");
}
