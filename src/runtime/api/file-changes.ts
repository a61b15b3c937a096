import type { FileChange } from "../../core/agent.ts";
import { BelayError } from "../../core/errors.ts";
import type { FileHistory } from "../../core/file-history.ts";
import type { SessionKey } from "../../core/store.ts";
import { fields, text } from "../../lib/check.ts";
import { findTurnStart } from "../log/plan-rewind.ts";
import { loadControl } from "../log/read.ts";
import { readTurnRange } from "../log/turn-range.ts";
import type { Runtime } from "../runtime.ts";
import { assertValid } from "./validate.ts";

const checkChanges = fields({ sinceTurn: text });

export const callerOf = ({ userId, sessionId }: SessionKey) => ({ userId: userId || undefined, sessionId });

export function fileHistoryOf({ definition }: Runtime): FileHistory {
  const history = definition.plugins.find((plugin) => plugin.fileHistory)?.fileHistory;
  if (history) return history;
  const message = "This agent has no checkpoints, so it cannot restore files or list changes. Set checkpoints: true.";
  throw new BelayError("invalid_input", message);
}

/** `Session.changes`. */
export async function listFileChanges(
  runtime: Runtime,
  key: SessionKey,
  options: { sinceTurn?: string },
): Promise<FileChange[]> {
  assertValid(checkChanges, options);
  const history = fileHistoryOf(runtime);
  const { store } = runtime;
  const control = await loadControl(store, key);
  if (control.heritage) throw new BelayError("invalid_input", "A child's changes are listed with its parent's.");
  if (options.sinceTurn === undefined) return history.changes(callerOf(key));
  const from = await findTurnStart(store, key, control, options.sinceTurn);
  return history.changes(callerOf(key), await readTurnRange(store, key, from));
}
