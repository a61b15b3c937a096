import { type Context, check, type Plugin, type PluginHost, type Tool } from "../../kit.ts";
import { findFolder, type Place, placesOf, roomPlace, sharedPlace } from "./folders.ts";
import { createLibrary, type Library } from "./library.ts";
import { describeFiles, describeSearch } from "./overview.ts";
import { createSearchTool, KNOWLEDGE_SEARCH } from "./search-tool.ts";

const SHARED_JOB = { name: "belay:knowledge.shared", key: "all", delayMs: 0 };
const ROOM_JOB = "belay:knowledge.room";

/**
 * Indexes `knowledge/`, tells the model what is there, and gives it `knowledge_search`. With no files it adds nothing.
 *
 * @example
 * const plugins = [workspace({ workspace: "./desk" }), knowledge()];
 */
export function knowledge(settings: Record<string, never> = {}): Plugin {
  check.settings("knowledge", settings, check.object({}));
  let host: PluginHost;
  let library: Library;
  let searchTool: Tool;
  const shared = () => sharedPlace(host.workspace());

  async function overviewOf(place: Place, ctx: Context) {
    // `inspect` has no turn, and stores nothing.
    const { overview, isIndexDue } = await library.look(place, { ordersJob: Boolean(ctx.turnId) });
    if (!isIndexDue) return overview;
    if (place.isRoom) ctx.schedule({ name: ROOM_JOB, key: place.index.sessionId ?? "all", delayMs: 0 });
    else await host.schedule(SHARED_JOB);
    return overview;
  }

  return {
    name: "knowledge",
    async start(given) {
      host = given;
      library = createLibrary(host);
      searchTool = createSearchTool(host, library);
      if (host.worker && (await findFolder(shared()))) await host.schedule(SHARED_JOB);
    },
    stop: () => library.close(),
    async prepare(ctx) {
      const found = await Promise.all(placesOf(ctx.workspace).map((place) => overviewOf(place, ctx)));
      const overviews = found.filter((overview) => overview !== undefined);
      if (!overviews.length) return undefined;
      const sections = [
        { source: "knowledge/", text: describeFiles(overviews) },
        { source: "knowledge", text: describeSearch(overviews), requires: KNOWLEDGE_SEARCH },
      ];
      return { sections, tools: [searchTool] };
    },
    // The rooms go through jobs, whose writes are refused once their user has been erased.
    async maintain() {
      await library.update(shared());
      for (const { userId, sessionId } of library.rooms()) {
        await host.schedule({ name: ROOM_JOB, userId, key: sessionId ?? "all", delayMs: 0 });
      }
    },
    eraseUser: (userId) => library.drop((owner) => owner.userId === userId),
    eraseSession: ({ userId, sessionId }) =>
      library.drop((owner) => owner.userId === userId && owner.sessionId === sessionId),
    jobs: {
      async [SHARED_JOB.name]() {
        await library.update(shared());
        return undefined;
      },
      async [ROOM_JOB]({ userId, key: sessionId }) {
        const room = roomPlace(host.workspace({ userId, sessionId }));
        if (room) await library.update(room);
        return undefined;
      },
    },
  };
}
