import { createHash } from "node:crypto";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import {
  errorMessage,
  type FileInfo,
  type Files,
  hasCode,
  type Index,
  type IndexDocument,
  type Logger,
  MAX_DOCUMENT_BYTES,
  type Passage,
  readDocument,
} from "../../kit.ts";
import { baseNameOf, mayHaveText } from "./folders.ts";
import { passagesOf } from "./passages.ts";

/** Documents are stored together until they have this many passages. */
const BATCH_PASSAGES = 200;

export interface Update {
  files: Files;
  /** All the files that the index is to hold. */
  listing: FileInfo[];
  index: Index;
  /** By path: the stored version that this process would give each file that it has read. It is kept up to date. */
  seen: Map<string, string>;
  logger: Logger;
  signal: AbortSignal;
}

// A stored version is "<digest of the content> <the file's version>". The second part spares reading a file. The first
// spares indexing a copy, as on another node or after a deployment, whose files all have other versions.
const digestIn = (version: string | undefined) => version?.split(" ", 1)[0];
const isOfFile = (version: string | undefined, file: FileInfo) => version?.endsWith(` ${file.version}`) ?? false;

/** A file that is not Markdown often has no title but its name. */
function withNameAsHeading(path: string, passages: Passage[]): Passage[] {
  if (/\.mdx?$/i.test(path)) return passages;
  return passages.map((passage) => ({ heading: baseNameOf(path), ...passage }));
}

async function readPassages(path: string, bytes: Uint8Array | undefined, update: Update): Promise<Passage[]> {
  let reason = `It is over ${MAX_DOCUMENT_BYTES / 2 ** 20} MB.`;
  try {
    if (bytes) {
      const { sections } = await readDocument(bytes, { name: path, signal: update.signal });
      return withNameAsHeading(path, sections.flatMap(passagesOf));
    }
  } catch (error) {
    if (!hasCode(error, "invalid_input")) throw error;
    reason = errorMessage(error);
  }
  // It is stored with no passages, so that it is not read again until it changes.
  update.logger.warn({ file: path }, `${path} cannot be searched. ${reason}`);
  return [];
}

/** The file as a document, or `undefined` if the index already has its content. */
async function readIfChanged(path: string, stored: string | undefined, update: Update) {
  // A listing's version can miss an edit made within one tick of the disk's clock. `stat` waits for that tick to end.
  const file = await update.files.stat(path);
  if (!file) return undefined;
  const bytes = file.size > MAX_DOCUMENT_BYTES ? undefined : await update.files.readBytes(path);
  const digest = bytes ? createHash("sha256").update(bytes).digest("hex").slice(0, 16) : "large";
  const version = `${digest} ${file.version}`;
  if (digest !== digestIn(stored)) return { name: path, version, passages: await readPassages(path, bytes, update) };
  update.seen.set(path, version);
  return undefined;
}

/** Makes the index match the listing. It reads only the files that are new or have changed. */
export async function updateIndex(update: Update): Promise<void> {
  const { index, seen, logger, signal } = update;
  const listing = update.listing.filter(mayHaveText);
  const stored = await index.versions();
  let batch: IndexDocument[] = [];
  let batchSize = 0;

  for (const file of listing) {
    const [inIndex, inProcess] = [stored.get(file.path), seen.get(file.path)];
    if (isOfFile(inIndex, file) || (isOfFile(inProcess, file) && digestIn(inProcess) === digestIn(inIndex))) continue;
    signal.throwIfAborted();
    const document = await readIfChanged(file.path, inIndex, update).catch((error) => {
      if (!hasCode(error, "not_found") && !hasCode(error, "forbidden")) throw error;
      return void logger.warn({ file: file.path }, `${file.path} cannot be searched. ${errorMessage(error)}`);
    });
    await yieldToEventLoop();
    if (!document) continue;
    batch.push(document);
    batchSize += document.passages.length + 1;
    if (batchSize < BATCH_PASSAGES) continue;
    await index.put(batch);
    batch = [];
    batchSize = 0;
  }
  if (batch.length) await index.put(batch);

  // Removed last, so that the text of a file that was moved keeps its vectors.
  const paths = new Set(listing.map(({ path }) => path));
  const gone = [...stored.keys()].filter((path) => !paths.has(path));
  for (const path of gone) seen.delete(path);
  if (gone.length) await index.remove(gone);
}
