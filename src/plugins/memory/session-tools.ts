import { clip, type PluginHost, type SessionPassage, type Tool, type ToolContext } from "../../kit.ts";
import { OFFSET } from "./page.ts";
import { QUERY_INPUT } from "./tools.ts";
import { bestMatches, pageOfPassages, passagesOf } from "./transcript-pages.ts";

const MAX_HITS = 20;
const SESSIONS_PER_PAGE = 30;
const ECHOING_TOOLS = new Set(["session_search", "session_history", "session_list", "find_tools"]);

const LIST_INPUT = {
  type: "object",
  properties: { before: { type: "string", description: "The last session id of the page before." } },
};
const HISTORY_INPUT = {
  type: "object",
  properties: {
    session_id: { type: "string", description: "By default this session, with what has left the context." },
    query: { type: "string", description: "Start at the message that best matches these words." },
    offset: OFFSET,
  },
};

/** With `isolation: "session"`, the only session that the tools may read. Otherwise `undefined`. */
const isolatedSessionId = (ctx: ToolContext) => ctx.workspace.owner.sessionId;

const formatTime = (ms: number) => `${new Date(ms).toISOString().slice(0, 16)}Z`;

const label = (sessionId: string, ctx: ToolContext) =>
  `session ${JSON.stringify(sessionId)}${sessionId === ctx.sessionId ? " (this one)" : ""}`;

function speaker({ role, name, tool }: SessionPassage): string {
  if (tool) return role === "tool" ? `result of ${tool}` : `call of ${tool}`;
  return name ? `${role} ${name}` : role;
}

/** What matches a query only because it was asked: the current question, and searches with their results. */
function isEcho({ sessionId, turnId, tool }: SessionPassage, ctx: ToolContext): boolean {
  if (tool) return ECHOING_TOOLS.has(tool);
  return sessionId === ctx.sessionId && turnId === ctx.turnId;
}

export function sessionTools(host: () => PluginHost): Tool[] {
  const messagesOf = (sessionId: string, { userId }: ToolContext) =>
    host().session({ userId, sessionId }).messages({ images: false });

  const search: Tool<{ query: string }> = {
    name: "session_search",
    description: "Search this user's past conversations by keywords, and the earlier part of this one.",
    input: QUERY_INPUT,
    strict: true,
    effect: "read",
    deferred: true,
    async run({ query }, ctx) {
      const hits = await host().indexes.searchSessions(query, {
        caller: ctx,
        limit: MAX_HITS,
        within: isolatedSessionId(ctx),
        skip: (passage) => isEcho(passage, ctx),
      });
      const lines = hits.map(
        (hit) => `${label(hit.sessionId, ctx)} ${formatTime(hit.at)} ${speaker(hit)}: ${hit.text}`,
      );
      return lines.join("\n") || "No message has those words.";
    },
  };

  const list: Tool<{ before?: string }> = {
    name: "session_list",
    description: "List this user's past conversations, newest first.",
    input: LIST_INPUT,
    strict: true,
    effect: "read",
    deferred: true,
    async run({ before }, ctx) {
      const isolatedId = isolatedSessionId(ctx);
      if (isolatedId) return `${label(isolatedId, ctx)}; other sessions are kept apart from it.`;
      const last =
        before && (await host().store.get({ agent: host().name, userId: ctx.userId ?? "", sessionId: before }));
      if (before && !last) throw new Error("`before` must be a session id from the page before.");
      const sessions = await host().sessions({
        userId: ctx.userId,
        limit: SESSIONS_PER_PAGE + 1,
        ...(last && { before: { sessionId: last.key.sessionId, updatedAt: last.updatedAt } }),
      });
      const shown = sessions.slice(0, SESSIONS_PER_PAGE);
      const lines = shown.map(
        (each) => `${label(each.sessionId, ctx)} ${formatTime(each.updatedAt)} ${clip(each.title, 80)}`,
      );
      if (sessions.length > shown.length)
        lines.push(`[More: go on with before ${JSON.stringify(shown.at(-1)!.sessionId)}.]`);
      return lines.join("\n") || "There are no more sessions.";
    },
  };

  const history: Tool<{ session_id?: string; query?: string; offset?: number }> = {
    name: "session_history",
    description: "Read the messages of one of this user's conversations, a page at a time.",
    input: HISTORY_INPUT,
    strict: true,
    effect: "read",
    deferred: true,
    async run(args, ctx) {
      const sessionId = args.session_id || ctx.sessionId;
      const isolatedId = isolatedSessionId(ctx);
      const mayRead = sessionId === ctx.sessionId || isolatedId === undefined || sessionId === isolatedId;
      const read = () => passagesOf(messagesOf(sessionId, ctx));
      const query = args.offset === undefined ? args.query : undefined;
      const [best] = mayRead && query ? await bestMatches(query, read(), ({ text }) => text, 1, "oldest") : [];
      const shown = mayRead ? await pageOfPassages(read(), best?.offset ?? args.offset) : undefined;
      if (shown === undefined) throw new Error("There is no such session. session_list gives their ids.");
      return shown;
    },
  };

  return [search, list, history];
}
