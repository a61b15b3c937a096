import { BelayError } from "../../core/errors.ts";
import type { SessionKey, Store, StoredEntry } from "../../core/store.ts";
import { emptyControl, summaryOf } from "../../session/control.ts";
import { createExportReader, detachCopy, entryLine, type Header, headerLine } from "../../session/export-format.ts";
import { type Entry, encodeEntry, type TurnIdentity } from "../../session/facts.ts";
import { foldEntry } from "../../session/fold.ts";
import { STORED_IMAGE } from "../../session/images.ts";
import { isRewound } from "../../session/rewinds.ts";
import type { Runtime } from "../runtime.ts";
import { type Draft, heldDraft, openDraft } from "./drafts.ts";
import { findStop, noSuchTurnError } from "./find-stop.ts";
import { copyFilesToFork, notingFiles } from "./fork-files.ts";
import { loadImages, messagesWithParts, separateImages } from "./images.ts";
import { logPages, PAGE_BYTES } from "./pages.ts";
import { decodeStored, encodeCheckpoint, loadControl } from "./read.ts";

type ExportLines = string | Iterable<string> | AsyncIterable<string>;

async function headOf(store: Store, key: SessionKey): Promise<number> {
  const record = await store.get(key);
  if (!record) throw new BelayError("not_found", `There is no session ${JSON.stringify(key.sessionId)} for this user.`);
  return record.head;
}

/** The log's first `count` entries, as they are stored. */
async function* storedEntries(store: Store, key: SessionKey, count: number): AsyncGenerator<StoredEntry> {
  let read = 0;
  for await (const page of logPages(store, key, { to: count })) {
    yield* page;
    read += page.length;
  }
  if (read < count) throw new BelayError("not_found", "The session was deleted while it was being exported.");
}

async function decodeWithImages(store: Store, key: SessionKey, stored: StoredEntry): Promise<Entry> {
  const entry = decodeStored(key, stored);
  await loadImages(store, key, entry.facts.flatMap(messagesWithParts));
  return entry;
}

/** The log's first `count` entries, with their images. */
export async function* wholeEntries(store: Store, key: SessionKey, count: number): AsyncGenerator<Entry> {
  for await (const stored of storedEntries(store, key, count)) yield await decodeWithImages(store, key, stored);
}

/** An export holds its images, so that it can be read without the store. */
export async function* exportSession({ store }: Runtime, key: SessionKey): AsyncGenerator<string> {
  const head = await headOf(store, key);
  yield headerLine(key, head);
  for await (const stored of storedEntries(store, key, head)) {
    const mayHaveImages = stored.data.includes(STORED_IMAGE);
    yield entryLine(mayHaveImages ? encodeEntry(await decodeWithImages(store, key, stored)) : stored);
  }
}

/** The export's header, and then its entries. It throws at the first line that is wrong. */
async function* parseExport(lines: ExportLines): AsyncGenerator<Header | Entry> {
  const notLinesError = () =>
    new BelayError("invalid_input", "import takes the lines of an export: a string, or a list or stream of strings.");
  const isIterable = Symbol.iterator in Object(lines) || Symbol.asyncIterator in Object(lines);
  if (!isIterable) throw notLinesError();
  const reader = createExportReader();
  for await (const piece of typeof lines === "string" ? [lines] : lines) {
    if (typeof piece !== "string") throw notLinesError();
    for (const line of piece.replace(/\r?\n$/, "").split(/\r\n|\r|\n/)) {
      const parsed = reader.add(line);
      if (parsed) yield parsed;
    }
  }
  reader.finish();
}

/** Reads an export's header. Its entries are read as they are asked for. */
export async function openExport(lines: ExportLines): Promise<{ header: Header; entries: AsyncIterable<Entry> }> {
  const parsed = parseExport(lines);
  const header = (await parsed.next()).value as Header;
  return { header, entries: parsed as AsyncIterable<Entry> };
}

/** Reads a whole export into memory. */
export async function readExport(lines: ExportLines): Promise<{ header: Header; entries: Entry[] }> {
  const opened = await openExport(lines);
  const entries: Entry[] = [];
  for await (const entry of opened.entries) entries.push(entry);
  return { header: opened.header, entries };
}

/** Stores the entries as a new session, for an import or a fork. A short log with no images takes one write. */
export async function createCopy(
  runtime: Runtime,
  key: SessionKey,
  original: AsyncIterable<Entry> | Entry[],
  copier?: TurnIdentity,
): Promise<void> {
  const control = emptyControl();
  let draft: Draft | undefined;
  const entries: StoredEntry[] = [];
  let bytes = 0;
  try {
    for await (const whole of original) {
      foldEntry(control, whole);
      const { entry, images } = separateImages(whole);
      entries.push(encodeEntry(entry));
      bytes += entries.at(-1)!.data.length;
      if (!images && bytes < PAGE_BYTES) continue;
      draft ??= await openDraft(runtime, key);
      if (images) await draft.saveImages(images);
      await draft.append(entries.splice(0));
      bytes = 0;
    }
    const last = detachCopy(control, runtime.services.world.now(), copier);
    if (last) {
      entries.push(encodeEntry(last));
      control.seq = last.seq;
    }
    const checkpoint = { seq: control.seq, data: encodeCheckpoint(control) };
    await (draft ?? heldDraft(runtime.store, key)).finish({ entries, summary: summaryOf(control), checkpoint });
  } catch (error) {
    await draft?.discard();
    throw error;
  }
}

export async function forkSession(
  runtime: Runtime,
  from: SessionKey,
  to: SessionKey,
  atTurn: string | undefined,
  copier: TurnIdentity,
): Promise<void> {
  const head = await headOf(runtime.store, from);
  const end = atTurn === undefined ? head : (await findStop(runtime.store, from, atTurn, head))?.seq;
  if (end === undefined) throw noSuchTurnError(atTurn!);
  if (atTurn !== undefined && isRewound((await loadControl(runtime.store, from)).rewinds, end)) {
    throw noSuchTurnError(atTurn);
  }
  const paths = new Set<string>();
  await createCopy(runtime, to, notingFiles(wholeEntries(runtime.store, from, end), paths), copier);
  await copyFilesToFork(runtime, from, to, paths);
}
