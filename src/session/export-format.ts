import { BelayError, messageOf } from "../core/errors.ts";
import { isRecord } from "../core/json.ts";
import { FORMAT_VERSION, type SessionKey, type StoredEntry } from "../core/store.ts";
import { type Check, fields, flag, listOf, oneOf, pathText, text, whole } from "../lib/check.ts";
import { type Control, emptyControl, type OpenCall } from "./control.ts";
import { eventsOf } from "./events.ts";
import type { Entry, Fact, TurnIdentity } from "./facts.ts";
import { foldEntry, foldFact } from "./fold.ts";
import { checkMessage } from "./input.ts";
import { emptyContext, foldContext } from "./model-context.ts";
import { turnHasMoreRights } from "./rights.ts";
import { isPassiveWait } from "./steps.ts";
import { abandonCalls, stopTurn } from "./stop.ts";

// An export is a header line and then one line for each entry of the log.

export interface Header extends SessionKey {
  belay: "session";
  format: number;
  entries: number;
}

export function headerLine(key: SessionKey, entries: number): string {
  return JSON.stringify({ belay: "session", format: FORMAT_VERSION, ...key, entries } satisfies Header);
}

/** Adds `seq` to the entry's stored JSON without parsing it. */
export const entryLine = ({ seq, data }: StoredEntry): string => `{"seq":${seq},${data.slice(1)}`;

const objectWith = (shape: Record<string, Check>) => fields(shape, { required: Object.keys(shape), open: true });
const object = objectWith({});
const count: Check = (value, path) => (typeof value === "number" ? [] : whole(0)(value, path));
const usage = objectWith({ inputTokens: count, outputTokens: count, cachedTokens: count, reasoningTokens: count });
const request = objectWith({
  id: text,
  kind: oneOf("approval", "external", "question", "uncertain", "authorization"),
  tool: text,
  args: object,
});
const task = objectWith({ id: text, sessionId: text, label: text, status: text });
const checkHeader = objectWith({ format: whole(1), userId: text, sessionId: text, entries: whole(0) });

const FACT_CHECKS: Record<Fact["type"], Check> = {
  turn: objectWith({ settings: object }),
  resumed: object,
  messages: objectWith({
    as: oneOf("input", "steering", "observed", "supplied", "run"),
    messages: listOf(checkMessage),
  }),
  reference: objectWith({ message: checkMessage }),
  epoch: objectWith({
    system: text,
    model: text,
    tools: listOf(objectWith({ name: text, description: text, parameters: object })),
  }),
  context: objectWith({ messages: listOf(checkMessage), task: listOf(whole(-1)) }),
  closing: objectWith({ reason: oneOf("max_iters", "stuck") }),
  reply: objectWith({ id: text, model: text, message: checkMessage, usage, finishReason: text }),
  partial: objectWith({ id: text, text }),
  rewound: objectWith({
    beforeTurn: text,
    from: whole(1),
    contextFrom: whole(1),
    values: object,
    unset: listOf(text),
    userMessages: whole(0),
    taskIds: listOf(text),
    writes: listOf(objectWith({ tool: text, args: object })),
  }),
  title: objectWith({ title: text }),
  feedback: objectWith({ turnId: text, feedback: objectWith({ score: count }) }),
  withdrawn: objectWith({ orderId: text }),
  started: objectWith({ callId: text, effect: text }),
  result: objectWith({ message: checkMessage }),
  step: objectWith({
    callId: text,
    id: text,
    name: text,
    kind: text,
    status: oneOf("started", "completed", "failed", "dropped"),
  }),
  callback: objectWith({ callId: text, name: text, secret: text }),
  asked: objectWith({ callId: text, request }),
  answered: objectWith({ request, answer: object }),
  task: objectWith({ task }),
  report: objectWith({ task, text, usage, pending: listOf(request) }),
  told: objectWith({ taskIds: listOf(text) }),
  parked: object,
  attempt: object,
  detached: object,
  values: objectWith({ values: object }),
  handoff: objectWith({ on: flag }),
  sources: objectWith({ sources: listOf(objectWith({ path: text })) }),
  file: objectWith({ file: objectWith({ name: text, path: text, mediaType: text, size: count }) }),
  custom: objectWith({ name: text }),
  usage: objectWith({ usage }),
  stop: objectWith({ status: oneOf("completed", "suspended", "interrupted", "failed"), text, usage }),
};
const checkFactType = objectWith({ type: oneOf(...Object.keys(FACT_CHECKS)) });
const checkFact: Check = (value, path) => {
  const problems = checkFactType(value, path);
  return problems.length ? problems : FACT_CHECKS[(value as Fact).type](value, path);
};
const checkEntry = objectWith({ seq: whole(1), at: count, turnId: text, facts: listOf(checkFact) });

/** An export that cannot be read. `problem` is the cause alone, for a reader that is not importing it. */
export class InvalidExportError extends BelayError {
  readonly problem: string;

  constructor(problem: string) {
    super("invalid_input", `Nothing was imported: ${problem}`);
    this.problem = problem;
  }
}

export interface ExportReader {
  /** Returns the header for the first line that is not blank, and an entry for each later one. */
  add(line: string): Header | Entry | undefined;
  /** Throws unless the export is whole. */
  finish(): void;
}

/** Takes an export line by line, and refuses it at the first line that is wrong. */
export function createExportReader(): ExportReader {
  const control = emptyControl();
  const context = emptyContext();
  let header: Header | undefined;
  let lineNumber = 0;
  const lineError = (what: string) => new InvalidExportError(`line ${lineNumber} ${what}. Export the session again.`);

  function checked<T>(check: Check, value: unknown): T {
    const [problem] = check(value, []);
    if (problem) throw lineError(`is wrong: ${pathText(problem.path) || "it"} ${problem.message}`);
    return value as T;
  }

  function readHeader(value: unknown): Header {
    if (!isRecord(value) || value.belay !== "session") throw lineError("is not the header of a Belay session export");
    const parsed = checked<Header>(checkHeader, value);
    if (parsed.format <= FORMAT_VERSION) return parsed;
    throw new BelayError(
      "invalid_input",
      `The export has format ${parsed.format}, and this Belay reads up to ${FORMAT_VERSION}. Upgrade belay-harness.`,
    );
  }

  function readEntry(value: unknown): Entry {
    const entry = checked<Entry>(checkEntry, value);
    if (entry.seq !== control.seq + 1) throw lineError(`has seq ${entry.seq} where ${control.seq + 1} was due`);
    try {
      foldEntry(control, entry);
      for (const fact of entry.facts) foldContext(context, fact);
      eventsOf(entry, "");
    } catch (error) {
      throw lineError(`does not follow from the lines before it (${messageOf(error)})`);
    }
    return entry;
  }

  return {
    add(line) {
      lineNumber++;
      // `trim` takes off a BOM too.
      const json = line.trim();
      if (!json) return undefined;
      let value: unknown;
      try {
        value = JSON.parse(json);
      } catch {
        throw lineError("is not whole JSON");
      }
      if (header) return readEntry(value);
      header = readHeader(value);
      return header;
    },
    finish() {
      if (!header) throw new InvalidExportError("the export is empty.");
      if (control.seq !== header.entries)
        throw lineError(`ends the export after ${control.seq} of its ${header.entries} entries`);
    },
  };
}

/**
 * The entry that ends an imported or forked log, if one is needed. It is folded into `control`. The copy's running turn
 * is interrupted, or its writes would run twice. The copy has no children and no parent.
 */
export function detachCopy(control: Control, at: number, copier?: TurnIdentity): Entry | undefined {
  const { turn } = control;
  const lastEntry: Entry = { seq: control.seq + 1, at, turnId: turn?.id ?? "", facts: [] };
  const add = (facts: Fact[] = []) => {
    for (const fact of facts) foldFact(control, fact, lastEntry);
    lastEntry.facts.push(...facts);
  };

  const wakesWithoutPerson = (call: OpenCall) => call.awaits || isPassiveWait(call) || call.workflow?.callbacks;
  const waitsOnlyForPerson = turn?.waiting && !turn.calls.some(wakesWithoutPerson);
  // An approver must not be asked twice for one call, and one approval must not run a call twice.
  const involvesApprover = (call: OpenCall) => call.approverRoles || call.approver?.roles;
  // Otherwise each copy would let its maker run the rest of the turn again, with rights that they lack.
  const isOwnTurn = !turnHasMoreRights(control, copier);
  const staysSuspended = waitsOnlyForPerson && isOwnTurn && !turn.calls.some(involvesApprover);
  if (turn?.status === "running" || (turn?.status === "suspended" && !staysSuspended)) {
    add(abandonCalls(control, "The session was copied in mid-turn.").facts);
    add(stopTurn(control, "", { status: "interrupted" }).facts);
  }
  if (control.tasks.length || control.heritage) add([{ type: "detached" }]);
  return lastEntry.facts.length ? lastEntry : undefined;
}
