import { BelayError, messageOf } from "../../core/errors.ts";
import type { SessionKey, Store, StoredEntry } from "../../core/store.ts";
import { type Control, emptyControl, type Rewind } from "../../session/control.ts";
import { decodeEntry, type Entry } from "../../session/facts.ts";
import { foldEntry } from "../../session/fold.ts";
import { clearContext, emptyContext, foldContext, type ModelContext } from "../../session/model-context.ts";
import { keptSpans } from "../../session/rewinds.ts";
import { firstStepSeq, foldOutcomes, type StepOutcomes } from "../../session/steps.ts";
import { loadImages } from "./images.ts";
import { type LogRange, logPages, yieldToOthers } from "./pages.ts";

/** Raise it whenever `Control` changes shape: older checkpoints are then ignored, and rebuilt from the log. */
const CHECKPOINT_VERSION = 1;
const MAX_ENTRIES_BACKWARD = 32;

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

/** As `readLog`, without the entries that had been rewound by the end of the range. */
export async function readKept(
  store: Store,
  key: SessionKey,
  { rewinds, ...range }: LogRange & { rewinds: Rewind[] | undefined },
  onEntry: (entry: Entry) => void,
): Promise<void> {
  for (const span of keptSpans(rewinds, range)) await readLog(store, key, span, onEntry);
}

/** The entries up to `seq` that are not rewound, newest first. `wanted` says how many more the reader expects to need. */
export async function* keptEntriesBackward(
  store: Store,
  key: SessionKey,
  { seq, rewinds }: Pick<Control, "seq" | "rewinds">,
  wanted = () => MAX_ENTRIES_BACKWARD,
): AsyncGenerator<Entry> {
  for (const span of keptSpans(rewinds, { to: seq }).reverse()) {
    for (let { to } = span; to > span.after; ) {
      if (to < span.to) await yieldToOthers(store, key);
      const after = Math.max(span.after, to - Math.min(MAX_ENTRIES_BACKWARD, Math.max(2, wanted())));
      const entries: Entry[] = [];
      await readLog(store, key, { after, to }, (entry) => entries.push(entry));
      yield* entries.reverse();
      to = after;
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
  await readKept(store, key, { after, to: head, rewinds: control.rewinds }, (entry) => {
    if (entry.seq > control.seq) foldEntry(control, entry);
    for (const fact of entry.facts) {
      foldContext(state.context, fact);
      foldOutcomes(state.outcomes, fact);
    }
  });
  await rebuildContext(store, key, state);
  await loadImages(store, key, state.context.messages);
  return state;
}

/** The state with a stale context, for work that may not need one. Its cost does not grow with the context. */
export async function loadStateLazily(store: Store, key: SessionKey): Promise<SessionState> {
  const control = await readCheckpoint(store, key);
  const checkpointSeq = control.seq;
  await loadControl(store, key, control);
  const hasOpenWorkflow = firstStepSeq(control) < Infinity;
  if (hasOpenWorkflow) return loadState(store, key);
  return { control, context: { ...emptyContext(), isStale: true }, outcomes: new Map(), checkpointSeq };
}

/** Builds the context from the log, if it is stale. */
export async function rebuildContext(store: Store, key: SessionKey, { control, context }: SessionState): Promise<void> {
  if (!context.isStale) return;
  const rebuilt = emptyContext();
  await readKept(store, key, { after: control.contextFrom - 1, to: control.seq, rewinds: control.rewinds }, (entry) => {
    for (const fact of entry.facts) foldContext(rebuilt, fact);
  });
  await loadImages(store, key, rebuilt.messages);
  clearContext(context);
  Object.assign(context, rebuilt);
}
