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
  MEMORY_FILE,
  NOTES_FOLDER,
  readLedger,
  readUnmerged,
  roomOf,
  type Survey,
  survey,
  unmergedLines,
} from "./notes.ts";

const CACHED_ROOMS = 1000;
const CUT = "[Older facts are left out; memory_search finds them.]";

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
  const cut = start && (text.indexOf("\n", start - 1) + 1 || text.length);
  return { older: text.slice(0, cut), newest: text.slice(cut) };
}

function newestWithin(text: string, maxTokens: number): string {
  if (estimateTokens(text) <= maxTokens) return text;
  const room = maxTokens - estimateTokens(CUT) - 1;
  if (isNewestFirst(text)) return `${headTokens(text, room).replace(/\n.*$/, "")}\n${CUT}`;
  return `${CUT}\n${splitAtNewest(text, room).newest || clipTokens(text.slice(text.lastIndexOf("\n") + 1), room)}`;
}

/** Two sources, so that a new note does not send all of `MEMORY.md` again. */
export function memorySources(host: () => PluginHost, maxTokens: number): ContextSource[] {
  const cached = createVersionCache<Recalled>(CACHED_ROOMS);

  async function read(workspace: Workspace, found: Survey): Promise<Recalled> {
    const room = roomOf(workspace);
    // The notes first: should a merge land in between, a fact is shown twice rather than not at all.
    const allNotes = unmergedLines(await readUnmerged(room, found, await readLedger(room, found))).join("\n");
    const allMemory = found.memory ? (await readTextFile(room, found.memory.path)).trim() : "";
    const notes = newestWithin(allNotes, Math.max(maxTokens * 0.75, maxTokens - estimateTokens(allMemory)));
    const memory = newestWithin(allMemory, maxTokens - estimateTokens(notes));
    if (memory !== allMemory || notes !== allNotes) {
      host().logger.warn(
        { ...workspace.owner, file: MEMORY_FILE, maxTokens },
        `${MEMORY_FILE} with its unmerged notes is over its budget of ${maxTokens} tokens, so the oldest facts are left out. Shorten it, or raise memory.maxTokens.`,
      );
    }
    return { memory: memory || undefined, notes: notes || undefined };
  }

  async function recall(workspace: Workspace): Promise<Recalled> {
    const found = await survey(roomOf(workspace));
    if (!found.memory && !found.notes.length) return {};
    const version = [found.memory, found.ledger, ...found.notes].map((file) => `${file?.path} ${file?.version}`).join();
    return cached(workspace.id, version, () => read(workspace, found));
  }

  // The first source to load looks at the room, and leaves what it found for the second.
  const waiting = new WeakMap<Context, Promise<Recalled>>();
  const source = (name: string, part: keyof Recalled): ContextSource => ({
    name: `belay:${name}`,
    maxTokens: maxTokens + 20,
    async load(ctx) {
      // A child starts fresh, and knows only what its task says.
      if (ctx.parent) return undefined;
      const recalled = waiting.get(ctx) ?? recall(ctx.workspace);
      if (!waiting.delete(ctx)) waiting.set(ctx, recalled);
      return (await recalled)[part];
    },
  });
  return [source(MEMORY_FILE, "memory"), source(`${NOTES_FOLDER}/`, "notes")];
}
