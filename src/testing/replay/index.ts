import { BelayError, messageOf } from "../../core/errors.ts";
import type { HarnessOptions } from "../../harness.ts";
import { readExport } from "../../runtime/log/export-import.ts";
import type { Difference } from "./difference.ts";
import { beginsRun, createTape, type Recording } from "./log-cursor.ts";
import { type Circumstances, openStage } from "./replay-agent.ts";
import { replayRun } from "./run.ts";

export interface Report {
  same: boolean;
  sessionId: string;
  userId?: string;
  /** How many the recording has. */
  turns: number;
  requests: number;
  difference?: Difference;
  /** What could not be compared. */
  notes: string[];
}

export function readRecording(lines: Parameters<typeof readExport>[0]): Promise<Recording> {
  return readExport(lines).catch((cause) => {
    const message = messageOf(cause).replace(/^Nothing was imported: |^import /, "The session cannot be replayed: ");
    throw new BelayError("invalid_input", message, { cause });
  });
}

/**
 * Walks the log, and wherever the engine once decided something, has today's code decide it again from the recorded
 * state. What came from outside, and when, is taken from the log, so no clock, race or random id plays a part.
 */
export async function replay(
  recording: Recording,
  options: HarnessOptions,
  circumstances: Circumstances,
): Promise<Report> {
  const tape = createTape(recording);
  const count = (type: string) => tape.facts.filter((fact) => fact.type === type).length;
  const { agent, sessionId, userId } = recording.header;
  if (!count("reply")) {
    throw new BelayError("invalid_input", `The session "${sessionId}" holds no reply of a model to replay.`);
  }
  const stage = await openStage(tape, options, circumstances);
  let difference: Difference | undefined;
  try {
    while (!difference && tape.position < tape.facts.length) {
      const fact = tape.facts[tape.position]!;
      tape.playTo(tape.position + 1);
      if (beginsRun(fact)) difference = await replayRun(stage);
    }
  } finally {
    await stage.close();
  }
  const { name = "agent" } = options;
  if (difference && name !== agent) stage.notes.add(`The agent "${agent}" recorded it, and "${name}" replayed it.`);
  return {
    same: !difference,
    sessionId,
    userId: userId || undefined,
    turns: count("turn"),
    requests: count("reply"),
    difference,
    notes: [...stage.notes],
  };
}

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function reportText({ difference, turns, requests, notes }: Report): string {
  const verdict = difference
    ? [`Differs at turn ${difference.turn}, step ${difference.step}: ${difference.summary}`, difference.diff]
    : [`Same: ${counted(requests, "request")} in ${counted(turns, "turn")}.`];
  return [...verdict, notes.map((note) => `Note: ${note}`).join("\n")].filter(Boolean).join("\n\n");
}
