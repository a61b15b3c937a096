import { BelayError } from "../../core/errors.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { summaryOf } from "../../session/control.ts";
import { createExportReader, detachCopy, entryLine, type Header, headerLine } from "../../session/export-format.ts";
import { type Entry, encodeEntry } from "../../session/facts.ts";
import type { Runtime } from "../runtime.ts";
import { findStop, noSuchTurnError } from "./find-stop.ts";
import { readEntries } from "./read.ts";

const PAGE_SIZE = 256;

async function headOf(store: Store, key: SessionKey): Promise<number> {
  const record = await store.get(key);
  if (!record) throw new BelayError("not_found", `There is no session ${JSON.stringify(key.sessionId)} for this user.`);
  return record.head;
}

export async function* exportSession({ store }: Runtime, key: SessionKey): AsyncGenerator<string> {
  const head = await headOf(store, key);
  yield headerLine(key, head);
  for (let after = 0; after < head; after += PAGE_SIZE) {
    const limit = Math.min(PAGE_SIZE, head - after);
    const page = await store.read(key, { after, limit });
    if (page.length < limit) throw new BelayError("not_found", "The session was deleted while it was being exported.");
    yield* page.map(entryLine);
  }
}

export async function readExport(
  lines: string | Iterable<string> | AsyncIterable<string>,
): Promise<{ header: Header; entries: Entry[] }> {
  const notLinesError = () =>
    new BelayError("invalid_input", "import takes the lines of an export: a string, or a list or stream of strings.");
  const isIterable = Symbol.iterator in Object(lines) || Symbol.asyncIterator in Object(lines);
  if (!isIterable) throw notLinesError();
  const reader = createExportReader();
  for await (const piece of typeof lines === "string" ? [lines] : lines) {
    if (typeof piece !== "string") throw notLinesError();
    for (const line of piece.replace(/\r?\n$/, "").split(/\r\n|\r|\n/)) reader.add(line);
  }
  return reader.finish();
}

/** Stores the entries as a new session, for an import or a fork. */
export async function createCopy({ store, services }: Runtime, key: SessionKey, original: Entry[]): Promise<void> {
  const { entries, control } = detachCopy(original, services.world.now());
  if (await store.create(key, { entries: entries.map(encodeEntry), summary: summaryOf(control) })) return;
  throw new BelayError(
    "conflict",
    `The session ${JSON.stringify(key.sessionId)} exists already. Delete it, or choose another id.`,
  );
}

export async function forkSession(
  runtime: Runtime,
  from: SessionKey,
  to: SessionKey,
  atTurn: string | undefined,
): Promise<void> {
  const head = await headOf(runtime.store, from);
  const end = atTurn === undefined ? head : (await findStop(runtime.store, from, atTurn, head))?.seq;
  if (end === undefined) throw noSuchTurnError(atTurn!);
  await createCopy(runtime, to, await readEntries(runtime.store, from, { to: end }));
}
