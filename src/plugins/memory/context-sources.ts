import {
  type Context,
  type ContextSource,
  clipTokens,
  createVersionCache,
  estimateTokens,
  headTokens,
  type PluginHost,
  readTextFile,
  tailTokens,
  type Workspace,
} from "../../kit.ts";
import {
  listMemoryFiles,
  MEMORY_FILE,
  type MemoryFiles,
  NOTES_FOLDER,
  readMergeRecord,
  readUnmerged,
  roomOf,
  unmergedLines,
} from "./notes.ts";

const CACHED_ROOMS = 1000;
const CUT_NOTICE = "[Older facts are left out; memory_search finds them.]";
/** Without this, a note that comes back in the next turn reads like a new order from the user. */
const NOTES_HEADING = "Notes already saved to memory. They are not new requests:";

interface Recalled {
  memory?: string;
  notes?: string;
}

/** Belay adds new facts at the end, but a person's dated list may run the other way. */
function isNewestFirst(text: string): boolean {
  const dates = text.match(/(?<=^[-*#[(\s]{0,8})\d{4}-\d\d-\d\d/gm) ?? [];
  return dates.length > 1 && dates[0]! > dates.at(-1)!;
}

/** Splits `text` between lines into the newest part that fits in `maxTokens`, and the rest before it. */
export function splitAtNewest(text: string, maxTokens: number): { older: string; newest: string } {
  const start = text.length - tailTokens(text, maxTokens).length;
  if (start === 0) return { older: "", newest: text };
  const lineBreak = text.indexOf("\n", start - 1);
  const cut = lineBreak === -1 ? text.length : lineBreak + 1;
  return { older: text.slice(0, cut), newest: text.slice(cut) };
}

function keepNewest(text: string, maxTokens: number): string {
  if (estimateTokens(text) <= maxTokens) return text;
  const budget = maxTokens - estimateTokens(CUT_NOTICE) - 1;
  if (isNewestFirst(text)) {
    const wholeLines = headTokens(text, budget).replace(/\n.*$/, "");
    return `${wholeLines}\n${CUT_NOTICE}`;
  }
  const { newest } = splitAtNewest(text, budget);
  const lastLine = text.slice(text.lastIndexOf("\n") + 1);
  return `${CUT_NOTICE}\n${newest || clipTokens(lastLine, budget)}`;
}

/**
 * One context source for `MEMORY.md` and one for the notes, so that a new note does not send all of `MEMORY.md` again.
 */
export function memorySources(host: () => PluginHost, maxTokens: number): ContextSource[] {
  const cached = createVersionCache<Recalled>(CACHED_ROOMS);

  async function read(workspace: Workspace, listing: MemoryFiles): Promise<Recalled> {
    const room = roomOf(workspace);
    // Read the notes first. If a merge happens between the two reads, a fact is shown twice and is not lost.
    const allNotes = unmergedLines(await readUnmerged(room, listing, await readMergeRecord(room, listing))).join("\n");
    const allMemory = listing.memory ? (await readTextFile(room, listing.memory.path)).trim() : "";
    const notes = keepNewest(allNotes, Math.max(maxTokens * 0.75, maxTokens - estimateTokens(allMemory)));
    const memory = keepNewest(allMemory, maxTokens - estimateTokens(notes));
    if (memory !== allMemory || notes !== allNotes) {
      host().logger.warn(
        { ...workspace.owner, file: MEMORY_FILE, maxTokens },
        `${MEMORY_FILE} with its unmerged notes is over its budget of ${maxTokens} tokens, so the oldest facts are left out. Shorten it, or raise memory.maxTokens.`,
      );
    }
    return { memory: memory || undefined, notes: notes ? `${NOTES_HEADING}\n${notes}` : undefined };
  }

  async function recall(workspace: Workspace): Promise<Recalled> {
    const listing = await listMemoryFiles(roomOf(workspace));
    if (!listing.memory && !listing.notes.length) return {};
    const version = [listing.memory, listing.mergeRecord, ...listing.notes]
      .map((file) => `${file?.path} ${file?.version}`)
      .join();
    return cached(workspace.id, version, () => read(workspace, listing));
  }

  // The two sources share one read: the first stores it here, and the second removes it.
  const sharedReads = new WeakMap<Context, Promise<Recalled>>();
  const source = (name: string, part: keyof Recalled): ContextSource => ({
    name: `belay:${name}`,
    maxTokens: maxTokens + 40,
    async load(ctx) {
      // A child starts fresh, and knows only what its task says.
      if (ctx.parent) return undefined;
      const recalled = sharedReads.get(ctx) ?? recall(ctx.workspace);
      if (sharedReads.has(ctx)) sharedReads.delete(ctx);
      else sharedReads.set(ctx, recalled);
      return (await recalled)[part];
    },
  });
  return [source(MEMORY_FILE, "memory"), source(`${NOTES_FOLDER}/`, "notes")];
}
