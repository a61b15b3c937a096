import {
  excerpt,
  type Files,
  isBlank,
  type PluginHost,
  queryTerms,
  readTextFile,
  sessionTimeZone,
  type Tool,
  type ToolContext,
  today,
} from "../../kit.ts";
import { formatNote, withoutSecrets } from "./note-text.ts";
import { appendNotes, listMemoryFiles, MEMORY_FILE, memoryIndex, roomOf } from "./notes.ts";
import { noteOrigin } from "./origins.ts";
import { OFFSET, page } from "./page.ts";

const MAX_FACT_CHARS = 20_000;
const MAX_HITS = 20;
const MAX_FILES_LISTED = 30;

const SAVE_INPUT = { type: "object", properties: { content: { type: "string" } }, required: ["content"] };
export const QUERY_INPUT = { type: "object", properties: { query: { type: "string" } }, required: ["query"] };
const GET_INPUT = {
  type: "object",
  properties: { path: { type: "string", description: "MEMORY.md (default) or memory/YYYY-MM-DD.md" }, offset: OFFSET },
};

/** `MEMORY.md`, then the notes, newest first. */
async function memoryPaths(room: Files): Promise<string[]> {
  const { memory, notes } = await listMemoryFiles(room);
  return [...(memory ? [memory] : []), ...notes.reverse()].map(({ path }) => path);
}

const search = (host: () => PluginHost): Tool<{ query: string }> => ({
  name: "memory_search",
  description: "Search the facts remembered about this user, old notes included, by keywords.",
  input: QUERY_INPUT,
  strict: true,
  effect: "read",
  deferred: true,
  async run({ query }, ctx) {
    const room = roomOf(ctx.workspace);
    const pathByLine = new Map<string, string>();
    for (const path of await memoryPaths(room)) {
      const lines = (await readTextFile(room, path)).split("\n").reverse();
      for (const line of lines) if (!pathByLine.has(line)) pathByLine.set(line, path);
    }
    const hits = await host().indexes.rank(
      query,
      [...pathByLine.keys()].filter((line) => !isBlank(line)),
      {
        fields: (line) => [line],
        cache: memoryIndex(ctx.workspace),
        prune: true,
        caller: ctx,
      },
    );
    if (!hits.length) return "No remembered fact has those words.";
    const terms = queryTerms(query);
    const lines = hits.slice(0, MAX_HITS).map((line) => `${pathByLine.get(line)}: ${excerpt(line, terms, 400)}`);
    if (hits.length > MAX_HITS) lines.push(`[${hits.length - MAX_HITS} weaker matches left out.]`);
    return lines.join("\n");
  },
});

const get: Tool<{ path?: string; offset?: number }> = {
  name: "memory_get",
  description: "Read this user's long-term memory, or one day's notes.",
  input: GET_INPUT,
  strict: true,
  effect: "read",
  deferred: true,
  async run({ path, offset }, ctx) {
    const room = roomOf(ctx.workspace);
    const paths = await memoryPaths(room);
    if (!paths.length && !path) return "Nothing is remembered yet.";
    const baseName = (name: string) => name.toLowerCase().replace(/^(?:\.\/)?(?:memory\/)?|\.md$/g, "");
    const found = path ? paths.find((each) => baseName(each) === baseName(path)) : paths[0];
    if (!found) {
      const known = paths.slice(0, MAX_FILES_LISTED).join(", ");
      throw new Error(
        `There is no such memory file. ${known ? `The newest are: ${known}` : `There is no ${MEMORY_FILE} yet.`}`,
      );
    }
    return page(`${found}:\n${await readTextFile(room, found)}`, offset);
  },
};

export function memoryTools(host: () => PluginHost, onSaved: (ctx: ToolContext) => void): Tool[] {
  const save: Tool<{ content: string }> = {
    name: "memory_save",
    description: "Remember a lasting fact or preference for this user's future sessions. Never passwords or keys.",
    input: SAVE_INPUT,
    strict: true,
    effect: "idempotent",
    async run({ content }, ctx) {
      if (isBlank(content)) throw new Error("content is empty. Give the fact to remember.");
      if (content.length > MAX_FACT_CHARS) {
        throw new Error(`content is over ${MAX_FACT_CHARS} characters. Write it to a file, and remember the path.`);
      }
      const fact = withoutSecrets(content);
      const [room, lines] = [roomOf(ctx.workspace), [formatNote(fact)]];
      const root = { userId: ctx.userId, sessionId: ctx.parent?.rootSessionId ?? ctx.sessionId };
      await noteOrigin(host(), root, room, lines, { turnId: ctx.turnId });
      const path = await appendNotes(room, today(sessionTimeZone.get(ctx)).date, lines);
      onSaved(ctx);
      return `Saved in ${path}${fact === content ? "" : ", without the secret that it held"}.`;
    },
  };
  return [save, search(host), get];
}
