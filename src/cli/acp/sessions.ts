import { type McpServer, RequestError } from "@agentclientprotocol/sdk";
import type { Context } from "../../core/context.ts";
import type { Logger } from "../../core/logger.ts";
import type { PermissionMode } from "../../core/permissions.ts";
import type { Plugin } from "../../core/plugin.ts";
import { createServerPool, type ServerPool } from "../../plugins/mcp/server-pool.ts";
import { keepProject } from "../kept-flags.ts";
import { type FileDiff, readDiff } from "./diff.ts";

/** What this process knows of a session that the editor has open. */
export interface EditorSession {
  sessionId: string;
  cwd: string;
  mode: PermissionMode;
  /** The MCP servers that the editor named for it. */
  servers: ServerPool;
  /** The changes of the file calls that have no result yet, by call id. */
  diffs: Map<string, FileDiff>;
  /** The last commit that the editor has been told of, if that is known. */
  shownSeq?: number;
  prompt?: { cancel: AbortController; ended: Promise<unknown> };
}

export interface EditorSessions {
  /** Gives each session the editor's MCP tools, and notes what a file held before a call changes it. */
  plugin: Plugin;
  get(sessionId: string): EditorSession | undefined;
  open(session: Pick<EditorSession, "sessionId" | "cwd" | "mode">, servers: McpServer[]): Promise<EditorSession>;
  cancelAll(): Promise<void>;
}

const byName = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

function serverSettings(server: McpServer) {
  if ("command" in server) return { command: server.command, args: server.args, env: byName(server.env) };
  return { transport: server.type, url: server.url, headers: byName(server.headers) };
}

export function refuseIfBusy(session: EditorSession | undefined): void {
  if (session?.prompt) throw RequestError.invalidRequest(undefined, "A prompt is running. Wait for it, or cancel it.");
}

export function createEditorSessions(): EditorSessions {
  const sessions = new Map<string, EditorSession>();
  const sessionOf = (ctx: Context) => sessions.get(ctx.parent?.rootSessionId ?? ctx.sessionId);
  let logger: Logger;

  return {
    plugin: {
      name: "belay:editor",
      start(host) {
        logger = host.logger;
      },
      async prepare(ctx) {
        const session = sessionOf(ctx);
        if (session) keepProject(ctx, session.cwd);
        return { tools: await session?.servers.tools(ctx) };
      },
      middleware: [
        {
          async onActing(call, ctx, next) {
            const diff = ctx.parent ? undefined : await readDiff(call, ctx.workspace);
            if (diff) sessionOf(ctx)?.diffs.set(call.id, diff);
            return next(call);
          },
        },
      ],
      async stop() {
        await Promise.all([...sessions.values()].map(({ servers }) => servers.close()));
      },
    },
    get: (sessionId) => sessions.get(sessionId),
    async open(given, named) {
      const earlier = sessions.get(given.sessionId);
      refuseIfBusy(earlier);
      const servers = createServerPool(given.cwd, (fields, message) => logger.warn(fields, message));
      servers.configure(Object.fromEntries(named.map((server) => [server.name, serverSettings(server)])));
      const session = { ...given, servers, diffs: new Map() };
      sessions.set(given.sessionId, session);
      await earlier?.servers.close();
      return session;
    },
    async cancelAll() {
      const prompts = [...sessions.values()].flatMap(({ prompt }) => prompt ?? []);
      for (const { cancel } of prompts) cancel.abort();
      await Promise.allSettled(prompts.map(({ ended }) => ended));
    },
  };
}
