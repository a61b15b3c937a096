import { BelayError, messageOf } from "../../core/errors.ts";
import type { SessionKey, Store, StoredEntry } from "../../core/store.ts";
import { type Control, emptyControl } from "../../session/control.ts";
import { decodeEntry, type Entry } from "../../session/facts.ts";
import { foldEntry } from "../../session/fold.ts";
import { emptyContext, foldContext, type ModelContext } from "../../session/model-context.ts";
import { firstStepSeq, foldOutcomes, type StepOutcomes } from "../../session/steps.ts";
import { loadImages } from "./images.ts";
import { type LogRange, logPages } from "./pages.ts";

/** Raise it whenever `Control` changes shape: older checkpoints are then ignored, and rebuilt from the log. */
const CHECKPOINT_VERSION = 1;

export interface SessionState {
  control: Control;
  context: ModelContext;
  outcomes: StepOutcomes;
  checkpointSeq: number;
}

export function unreadableError(key: SessionKey, part: string, cause: unknown): BelayError {
  const what = `${part} of session ${JSON.stringify(key.sessionId)} cannot be read (${messageOf(cause)})`;
  return new BelayError("store_error", `${what}. Restore the store from a backup, or delete that session.`, { cause });
}

/** The entry holds links in place of its images: see `loadImages`. */
export function decodeStored(key: SessionKey, stored: StoredEntry): Entry {
  try {
    return decodeEntry(stored);
  } catch (cause) {
    throw unreadableError(key, `Entry ${stored.seq}`, cause);
  }
}

/** Calls `onEntry` for each entry in the range. Only one page is in memory at a time. */
export async function readLog(
  store: Store,
  key: SessionKey,
  range: LogRange,
  onEntry: (entry: Entry) => void,
): Promise<void> {
  for await (const page of logPages(store, key, range)) {
    for (const stored of page) {
      try {
        onEntry(decodeEntry(stored));
      } catch (cause) {
        throw unreadableError(key, `Entry ${stored.seq}`, cause);
      }
    }
  }
}

export const encodeCheckpoint = (control: Control): string => JSON.stringify({ version: CHECKPOINT_VERSION, control });

async function readCheckpoint(store: Store, key: SessionKey): Promise<Control> {
  const stored = await store.checkpoint(key);
  try {
    const { version, control } = JSON.parse(stored?.data ?? "{}");
    if (version === CHECKPOINT_VERSION && control.seq === stored?.seq) return control;
  } catch {
    // A damaged checkpoint is ignored: the state is rebuilt from the log.
  }
  return emptyControl();
}

/** Loads the control state. With `known`, reads only the later entries, and updates `known` in place. */
export async function loadControl(store: Store, key: SessionKey, known?: Control): Promise<Control> {
  const control = known ?? (await readCheckpoint(store, key));
  await readLog(store, key, { after: control.seq }, (entry) => foldEntry(control, entry));
  return control;
}

/**
 * Reads from the last checkpoint, the last compaction or an open workflow's first step, whichever is earliest. So a long
 * log is never read whole.
 */
export async function loadState(
  store: Store,
  key: SessionKey,
  known?: SessionState,
  head = Infinity,
): Promise<SessionState> {
  const control = known?.control ?? (head === 0 ? emptyControl() : await readCheckpoint(store, key));
  const state = known ?? { control, context: emptyContext(), outcomes: new Map(), checkpointSeq: control.seq };
  const after = known ? control.seq : Math.min(control.seq, control.contextFrom - 1, firstStepSeq(control) - 1);
  if (after >= head) return state;
  await readLog(store, key, { after, to: head }, (entry) => {
    if (entry.seq > control.seq) foldEntry(control, entry);
    for (const fact of entry.facts) {
      foldContext(state.context, fact);
      foldOutcomes(state.outcomes, fact);
    }
  });
  await loadImages(store, key, state.context.messages);
  return state;
}
