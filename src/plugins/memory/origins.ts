import { type Caller, digest, type Files, type PluginHost, readTextFile, type TurnRange } from "../../kit.ts";
import { normalize, removeMatchingLines } from "./forget.ts";
import { formatNote } from "./note-text.ts";
import { listMemoryFiles, nonBlankLines, readMergeRecord, readUnmerged, roomOf, unmergedLines } from "./notes.ts";

// Where each fact came from, so that a rewind can take it back. An origin is an empty file of the store whose path says
// all, so writers never conflict. It holds a digest of the fact, so a forgotten fact leaves no copy here.

/** A call of `memory_save`; or an extraction that began after `start` messages, and read the log up to `seq`. */
export type Origin = { turnId: string } | { seq: number; start: number };

interface StoredOrigin {
  fact?: string;
  turnId?: string;
  seq?: number;
  /** With no `fact`: its facts have been taken back, so the transcript must be read again from here. */
  start?: number;
}

const factDigest = (line: string) => digest(normalize(formatNote(line)));

function originsOf({ store, name }: PluginHost, { userId = "", sessionId }: Caller) {
  const scope = { agent: name, userId, area: "belay:memoryOrigins" };
  const folder = `${digest(JSON.stringify(sessionId), 32)}/`;
  const pathOf = (origin: StoredOrigin) => folder + JSON.stringify(origin);
  return {
    add: (origin: StoredOrigin) => store.files.put(scope, pathOf(origin), new Uint8Array()),
    async remove(origins: StoredOrigin[]) {
      for (const origin of origins) await store.files.remove(scope, pathOf(origin));
    },
    async list(): Promise<StoredOrigin[]> {
      return (await store.files.list(scope, folder)).map(({ path }) => JSON.parse(path.slice(folder.length)));
    },
  };
}

/** Gives the facts that memory does not have yet, and records their origin. Call it before they are written. */
export async function noteOrigin(host: PluginHost, caller: Caller, room: Files, facts: string[], origin: Origin) {
  if (!facts.length) return [];
  const listing = await listMemoryFiles(room);
  const notes = unmergedLines(await readUnmerged(room, listing, await readMergeRecord(room, listing)));
  const merged = listing.memory ? nonBlankLines(await readTextFile(room, listing.memory.path)) : [];
  const known = new Set([...merged, ...notes].map(factDigest));
  const newFacts = facts.filter((fact) => !known.has(factDigest(fact)));
  for (const fact of newFacts) await originsOf(host, caller).add({ fact: factDigest(fact), ...origin });
  return newFacts;
}

/** Removes the lines that came from these turns. Returns whether earlier messages must be read again. */
export async function takeBackFacts(
  host: PluginHost,
  caller: Caller,
  { from, turnIds }: Pick<TurnRange, "from" | "turnIds">,
): Promise<boolean> {
  const origins = originsOf(host, caller);
  const rewound = (await origins.list()).filter(({ turnId, seq = 0 }) =>
    turnId ? turnIds.includes(turnId) : seq >= from,
  );
  if (!rewound.length) return false;
  // One extraction may have read kept turns too, and nothing says which fact came from which.
  const starts = new Set(rewound.flatMap(({ start }) => start ?? []));
  for (const start of starts) await origins.add({ start });
  const facts = new Set(rewound.map(({ fact }) => fact));
  await removeMatchingLines(roomOf(host.workspace(caller)), (line) => facts.has(factDigest(line)));
  await origins.remove(rewound);
  return starts.size > 0;
}

/** If facts have been taken back, calls `goBack` with the number of messages that need not be read again. */
export async function rereadIfAsked(host: PluginHost, caller: Caller, goBack: (start: number) => Promise<unknown>) {
  const origins = originsOf(host, caller);
  const asked = (await origins.list()).filter(({ fact }) => !fact);
  if (asked.length) await goBack(Math.min(...asked.map(({ start = 0 }) => start)));
  await origins.remove(asked);
}

export async function deleteOrigins(host: PluginHost, caller: Caller): Promise<void> {
  const origins = originsOf(host, caller);
  await origins.remove(await origins.list());
}
