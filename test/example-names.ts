// The names that JSDoc examples use and do not define. `docs.test.ts` adds the values that the package exports.

import type * as belay from "belay-harness";
import type * as client from "belay-harness/client";
import type * as kit from "belay-harness/plugins";
import type { Server } from "belay-harness/server";

/** A part of the reader's own program. */
// biome-ignore lint/suspicious/noExplicitAny: its type says nothing about Belay
type Own = any;

declare global {
  type Plugin = belay.Plugin;
  type SandboxProvider = belay.SandboxProvider;
  type Port = { name: string; country: string };
  type Rates = Own;
  type UIMessage = Own;

  const agent: belay.BelayAgent, buyer: belay.Agent, critic: belay.Agent, seller: belay.Agent, translator: belay.Agent;
  const agents: belay.Agent[], session: belay.Session, hub: ReturnType<typeof belay.createMsgHub>, server: Server;
  const ctx: belay.ToolContext, host: belay.PluginHost, flow: kit.Flow, logger: belay.Logger;
  const weather: belay.Tool, tools: belay.Tool[], lastTools: belay.Tool[], result: kit.ToolResult;
  const message: belay.Message,
    reply: belay.Reply,
    approval: client.PendingApproval,
    snapshot: Required<client.SessionSnapshot>;
  const model: belay.Model, provider: belay.SandboxProvider, file: kit.FileInfo;
  /** The client's examples use these. */
  const remote: {
    admin: client.RemoteAdmin;
    agent: client.RemoteAgent;
    client: client.Client;
    files: client.RemoteFiles;
    session: client.RemoteSession;
  };

  const article: string, etag: string, key: string, name: string, order: string, output: string;
  const path: string, query: string, source: string, sql: string, system: string, token: string, turnId: string;
  const lines: string[],
    notes: string[],
    passages: string[],
    paths: string[],
    offset: number,
    seq: number,
    bytes: Buffer;
  const error: unknown, body: unknown, settings: unknown, ports: Port[], pages: { title: string; body: string }[];
  let text: string;

  const z: typeof import("zod").z, https: typeof import("node:https");
  const readFile: typeof import("node:fs/promises").readFile, writeFile: typeof import("node:fs/promises").writeFile;
  const app: Own, carrier: Own, computeInThread: Own, database: Own, download: Own, event: Own, onResponse: Own;
  const openMyStore: Own, parseRates: Own, rebuildIndex: Own, remoteTool: Own, report: Own, request: Own;
  const response: Own, retry: Own, send: Own, show: Own, showUpgradePage: Own, startMachine: Own, terminal: Own;
  const test: Own, updateLedger: Own, url: Own, webhook: Own, whoAmI: Own;
}
