import { BelayError, messageOf } from "../../core/errors.ts";
import type { HarnessOptions } from "../../harness.ts";
import { readExport } from "../../runtime/log/export-import.ts";
import { InvalidExportError } from "../../session/export-format.ts";
import type { Difference } from "./difference.ts";
import { beginsRun, createLogCursor, type Recording } from "./log-cursor.ts";
import { openReplayAgent, type ReplaySettings } from "./replay-agent.ts";
import type { Report } from "./report.ts";
import { replayRun } from "./run.ts";
import { recordedWorkflows } from "./workflow-steps.ts";

export { reportText } from "./report.ts";

export function readRecording(lines: Parameters<typeof readExport>[0]): Promise<Recording> {
  return readExport(lines).catch((cause) => {
    const problem = cause instanceof InvalidExportError ? cause.problem : messageOf(cause);
    throw new BelayError("invalid_input", `The session cannot be replayed: ${problem}`, { cause });
  });
}

/**
 * Walks the log. Wherever the engine made a decision, today's code makes it again from the recorded state. Everything
 * that came from outside is taken from the log, so no clock, race or random id affects the result.
 */
export async function replay(recording: Recording, options: HarnessOptions, settings: ReplaySettings): Promise<Report> {
  const cursor = createLogCursor(recording);
  const count = (type: string) => cursor.facts.filter((fact) => fact.type === type).length;
  const { agent: recordedName, sessionId, userId } = recording.header;
  const workflows = recordedWorkflows(cursor.facts);
  if (!count("reply") && !workflows.length) {
    throw new BelayError("invalid_input", `The session "${sessionId}" holds no reply of a model to replay.`);
  }
  const agent = await openReplayAgent(cursor, options, settings);
  let difference: Difference | undefined;
  try {
    while (!difference && cursor.position < cursor.facts.length) {
      const fact = cursor.facts[cursor.position]!;
      cursor.playTo(cursor.position + 1);
      if (beginsRun(fact)) difference = await replayRun(agent);
    }
  } finally {
    await agent.close();
  }
  const { name = "agent" } = options;
  if (difference && name !== recordedName)
    agent.notes.add(`The agent "${recordedName}" recorded it, and "${name}" replayed it.`);
  return {
    same: !difference,
    sessionId,
    userId: userId || undefined,
    turns: count("turn"),
    requests: count("reply"),
    difference,
    ...(workflows.length > 0 && { workflows }),
    notes: [...agent.notes],
  };
}
