import {
  isBlank,
  isRecord,
  type PassageHit,
  type PluginHost,
  type Source,
  type Tool,
  type ToolContext,
  unlessAborted,
} from "../../kit.ts";
import { baseNameOf, type Place, placesOf } from "./folders.ts";
import type { Library } from "./library.ts";

export const KNOWLEDGE_SEARCH = "knowledge_search";

const MAX_HITS = 8;
/** How many passages a search takes: more than it gives, and many more if hidden or denied files fill those. */
const SEARCH_DEPTHS = [MAX_HITS * 2, 500];
const MAX_RESULT_LENGTH = 5000;
/** How long a search waits for files to be indexed. It then searches those that are. */
const INDEXING_WAIT_MS = 30_000;
const STILL_INDEXING =
  "[knowledge/ is still being indexed, so passages may be missing. grep searches all of its files.]";

function sourceOf({ document: path, meta }: PassageHit): Source {
  return isRecord(meta) && typeof meta.page === "number" ? { path, page: meta.page } : { path };
}

function formatHit(hit: PassageHit): string {
  const { path, page } = sourceOf(hit);
  const heading = hit.heading === baseNameOf(path) ? undefined : hit.heading;
  const place = [path, page && `page ${page}`, heading].filter(Boolean).join(", ");
  return `[${place}]\n${hit.text}`;
}

/** A file in the room hides the shared file of the same path, as it does for `read_file`. */
async function withoutHidden(hits: PassageHit[], places: Place[]): Promise<PassageHit[]> {
  const room = places.find(({ isRoom }) => isRoom);
  if (!room) return hits;
  const isHidden = await Promise.all(
    hits.map(({ scope, document }) => scope.name !== room.index.name && room.files.stat(document)),
  );
  return hits.filter((_, index) => !isHidden[index]);
}

/** Leaves out the files that a deny rule names. A rule that takes a whole tool away names none. */
async function withoutDenied(hits: PassageHit[], ctx: ToolContext): Promise<PassageHit[]> {
  const denied = new Set<string>();
  for (const tool of ["read_file", "grep_files"]) {
    for (const path of new Set(hits.map(({ document }) => document))) {
      if (await ctx.isDenied(tool, { path }, { patternsOnly: true })) denied.add(path);
    }
  }
  return hits.filter(({ document }) => !denied.has(document));
}

function withinLength(hits: PassageHit[]): PassageHit[] {
  let length = 0;
  return hits.slice(0, MAX_HITS).filter((hit, index) => {
    length += formatHit(hit).length;
    return index === 0 || length <= MAX_RESULT_LENGTH;
  });
}

export function createSearchTool(host: PluginHost, library: Library): Tool<{ query: string }> {
  let lastTurn: { id: string; update: Promise<void> } | undefined;

  /** Listing a large shared folder takes a while, so the searches of one turn share a listing. */
  function update(place: Place, ctx: ToolContext): Promise<void> {
    if (place.isRoom || !library.isLarge(place)) return library.update(place, ctx);
    const id = JSON.stringify([ctx.userId, ctx.sessionId, ctx.turnId]);
    if (lastTurn?.id !== id) lastTurn = { id, update: library.update(place) };
    return lastTurn.update;
  }

  /** Returns `false` if the indexing goes on. */
  async function waitForIndexes(places: Place[], ctx: ToolContext): Promise<boolean> {
    let timer: NodeJS.Timeout | undefined;
    const timeUp = new Promise<boolean>((resolve) => {
      timer = setTimeout(resolve, INDEXING_WAIT_MS, false);
    });
    const updated = Promise.all(places.map((place) => update(place, ctx))).then(() => true);
    return unlessAborted(ctx.signal, Promise.race([updated, timeUp])).finally(() => clearTimeout(timer));
  }

  async function searchReadable(query: string, places: Place[], ctx: ToolContext): Promise<PassageHit[]> {
    const names = places.map(({ index }) => index);
    let readable: PassageHit[] = [];
    for (const limit of SEARCH_DEPTHS) {
      const found = await host.indexes.search(query, names, { limit, caller: ctx });
      readable = await withoutDenied(await withoutHidden(found, places), ctx);
      if (readable.length >= MAX_HITS || found.length < limit) break;
    }
    return readable;
  }

  return {
    name: KNOWLEDGE_SEARCH,
    description: "Search the files in knowledge/. Gives the best passages, each with its path.",
    input: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
    strict: true,
    effect: "read",
    async run({ query }, ctx) {
      if (isBlank(query)) throw new Error("query is empty. Give the words to look for.");
      const places = placesOf(ctx.workspace);
      const isComplete = await waitForIndexes(places, ctx);
      const hits = withinLength(await searchReadable(query, places, ctx));
      ctx.cite(hits.map(sourceOf));
      const blocks = hits.length
        ? hits.map(formatHit)
        : ["No passage matches. Try other words, in the files' language."];
      return [...blocks, ...(isComplete ? [] : [STILL_INDEXING])].join("\n\n");
    },
  };
}
