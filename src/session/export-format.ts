import { BelayError, messageOf } from "../core/errors.ts";
import { isRecord } from "../core/json.ts";
import { FORMAT_VERSION, type SessionKey, type StoredEntry } from "../core/store.ts";
import { type Check, fields, listOf, oneOf, pathText, text, whole } from "../lib/check.ts";
import { type Control, emptyControl } from "./control.ts";
import { eventsOf } from "./events.ts";
import type { Entry, Fact } from "./facts.ts";
import { foldEntry, foldFact } from "./fold.ts";
import { checkMessage } from "./input.ts";
import { emptyContext, foldContext } from "./model-context.ts";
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

export const entryLine = ({ seq, data }: StoredEntry): string => `{"seq":${seq},${data.slice(1)}`;

const having = (shape: Record<string, Check>) => fields(shape, { required: Object.keys(shape), open: true });
const object = having({});
const count: Check = (value, path) => (typeof value === "number" ? [] : whole(0)(value, path));
const usage = having({ inputTokens: count, outputTokens: count, cachedTokens: count, reasoningTokens: count });
const request = having({
  id: text,
  kind: oneOf("approval", "external", "question", "uncertain"),
  tool: text,
  args: object,
});
const task = having({ id: text, sessionId: text, label: text, status: text });
const checkHeader = having({ format: whole(1), userId: text, sessionId: text, entries: whole(0) });

const FACTS: Record<Fact["type"], Check> = {
  turn: having({ settings: object }),
  resumed: object,
  messages: having({ as: oneOf("input", "steering", "observed", "supplied"), messages: listOf(checkMessage) }),
  reference: having({ message: checkMessage }),
  epoch: having({
    system: text,
    model: text,
    tools: listOf(having({ name: text, description: text, parameters: object })),
  }),
  context: having({ messages: listOf(checkMessage), task: listOf(whole(-1)) }),
  closing: having({ reason: oneOf("max_iters", "stuck") }),
  reply: having({ id: text, model: text, message: checkMessage, usage, finishReason: text }),
  started: having({ callId: text, effect: text }),
  result: having({ message: checkMessage }),
  asked: having({ callId: text, request }),
  answered: having({ request, answer: object }),
  task: having({ task }),
  report: having({ task, text, usage, pending: listOf(request) }),
  told: having({ taskIds: listOf(text) }),
  parked: object,
  attempt: object,
  detached: object,
  values: having({ values: object }),
  custom: having({ name: text }),
  usage: having({ usage }),
  stop: having({ status: oneOf("completed", "suspended", "interrupted", "failed"), text, usage }),
};
const checkKind = having({ type: oneOf(...Object.keys(FACTS)) });
const checkFact: Check = (value, path) => {
  const problems = checkKind(value, path);
  return problems.length ? problems : FACTS[(value as Fact).type](value, path);
};
const checkEntry = having({ seq: whole(1), at: count, turnId: text, facts: listOf(checkFact) });

/** Takes an export line by line, and refuses it at the first line that is wrong. */
export function createExportReader(): { add(line: string): void; finish(): { header: Header; entries: Entry[] } } {
  const entries: Entry[] = [];
  const control = emptyControl();
  const context = emptyContext();
  let header: Header | undefined;
  let number = 0;
  const wrong = (what: string) =>
    new BelayError("invalid_input", `Nothing was imported: line ${number} ${what}. Export the session again.`);

  function checked<T>(check: Check, value: unknown): T {
    const [problem] = check(value, []);
    if (problem) throw wrong(`is wrong: ${pathText(problem.path) || "it"} ${problem.message}`);
    return value as T;
  }

  function readHeader(value: unknown): Header {
    if (!isRecord(value) || value.belay !== "session") throw wrong("is not the header of a Belay session export");
    const read = checked<Header>(checkHeader, value);
    if (read.format <= FORMAT_VERSION) return read;
    throw new BelayError(
      "invalid_input",
      `The export has format ${read.format}, and this Belay reads up to ${FORMAT_VERSION}. Upgrade belay-harness.`,
    );
  }

  function readEntry(value: unknown): Entry {
    const entry = checked<Entry>(checkEntry, value);
    if (entry.seq !== entries.length + 1) throw wrong(`has seq ${entry.seq} where ${entries.length + 1} was due`);
    try {
      foldEntry(control, entry);
      for (const fact of entry.facts) foldContext(context, fact);
      eventsOf(entry, "");
    } catch (error) {
      throw wrong(`does not follow from the lines before it (${messageOf(error)})`);
    }
    return entry;
  }

  return {
    add(line) {
      number++;
      // `trim` takes off a BOM too.
      const json = line.trim();
      if (!json) return;
      let value: unknown;
      try {
        value = JSON.parse(json);
      } catch {
        throw wrong("is not whole JSON");
      }
      if (header) entries.push(readEntry(value));
      else header = readHeader(value);
    },
    finish() {
      if (!header) throw new BelayError("invalid_input", "Nothing was imported: the export is empty.");
      if (entries.length !== header.entries)
        throw wrong(`ends the export after ${entries.length} of its ${header.entries} entries`);
      return { header, entries };
    },
  };
}

/** A copy must not go on with the original's work, or writes would run twice; nor does it get its children. */
export function detachCopy(entries: Entry[], at: number): { entries: Entry[]; control: Control } {
  const control = emptyControl();
  for (const entry of entries) foldEntry(control, entry);
  const { turn } = control;
  const closing: Entry = { seq: control.seq + 1, at, turnId: turn?.id ?? "", facts: [] };
  const add = (facts: Fact[] = []) => {
    for (const fact of facts) foldFact(control, fact, closing);
    closing.facts.push(...facts);
  };

  const waitsOnItsOwn = turn?.waiting && !turn.calls.some((call) => call.awaits);
  if (turn?.status === "running" || (turn?.status === "suspended" && !waitsOnItsOwn)) {
    add(abandonCalls(control, "The session was copied in mid-turn.").facts);
    add(stopTurn(control, "", { status: "interrupted" }).facts);
  }
  if (control.tasks.length || control.heritage) add([{ type: "detached" }]);
  return { entries: closing.facts.length ? [...entries, closing] : entries, control };
}
