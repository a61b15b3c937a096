import { clip } from "../lib/text.ts";
import type { Control, Rewind } from "./control.ts";
import type { RewoundFact, Stamp } from "./facts.ts";
import { callFingerprint } from "./fingerprint.ts";

// A rewind deletes nothing. It names a range of the log, which readers of the conversation skip.

const WRITES_TOLD = 50;
const WRITE_LABEL_LENGTH = 300;

/** The entries after `after`, up to and including `to`. */
interface Span {
  after: number;
  to: number;
}

export function isRewound(rewinds: Rewind[] | undefined, seq: number): boolean {
  return rewinds?.some(({ from, to }) => from <= seq && seq <= to) ?? false;
}

/** The parts of the range that were in the conversation as of its last entry, oldest first. */
export function keptSpans(rewinds: Rewind[] | undefined, { after = 0, to = Infinity }: Partial<Span>): Span[] {
  const spans: Span[] = [];
  let end = to;
  for (const rewind of (rewinds ?? []).toReversed()) {
    // It came after the range, or a later rewind has taken it out too.
    if (rewind.to > end) continue;
    spans.push({ after: Math.max(after, rewind.to), to: end });
    end = rewind.from - 1;
  }
  spans.push({ after, to: end });
  return spans.filter((span) => span.after < span.to).reverse();
}

export function foldRewound(control: Control, fact: RewoundFact, { seq }: Stamp): void {
  if (fact.from > seq || fact.contextFrom > fact.from) throw new Error("a rewind must go back");
  const { from, taskIds } = fact;
  control.rewinds = [...(control.rewinds ?? []), { from, to: seq, ...(taskIds.length > 0 && { taskIds }) }];
  control.contextFrom = fact.contextFrom;
  control.values = { ...control.values, ...fact.values };
  for (const name of fact.unset) delete control.values[name];
  if (control.userMessages !== undefined) control.userMessages -= fact.userMessages;
  if (control.userMessages === 0 && !control.isTitleChosen) control.title = "";
  for (const task of control.tasks) {
    if (fact.taskIds.includes(task.id)) Object.assign(task, { told: true, rewound: true });
  }
  control.rewoundSettings = control.turn?.settings ?? control.rewoundSettings;
  delete control.turn;
  delete control.files;
  delete control.endsUnfinished;
  if (!fact.writes.length) return;

  const fingerprints = fact.writes.map(({ tool, args }) => callFingerprint(tool, args));
  control.doubts = [...new Set([...control.doubts, ...fingerprints])];
  const labels = fact.writes.map(({ tool, args }) => clip(`${tool} ${JSON.stringify(args)}`, WRITE_LABEL_LENGTH));
  control.rewoundWrites = [...(control.rewoundWrites ?? []), ...labels].slice(-WRITES_TOLD);
}
