// The agent's side of the Agent Client Protocol.

import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import {
  type AgentApp,
  agent as createApp,
  PROTOCOL_VERSION,
  RequestError,
  type SessionMode,
  type SessionUpdate,
} from "@agentclientprotocol/sdk";
import type { BelayAgent } from "../../core/agent.ts";
import { hasCode, messageOf } from "../../core/errors.ts";
import { PERMISSION_MODES, type PermissionMode } from "../../core/permissions.ts";
import { RELEASE } from "../../core/release.ts";
import { partOf } from "./input.ts";
import { questionText, runPrompt } from "./prompt.ts";
import { type EditorSessions, refuseIfBusy } from "./sessions.ts";
import { planUpdates, remark, updatesOfMessage } from "./updates.ts";

const MODES: (SessionMode & { id: PermissionMode | "plan" })[] = [
  { id: "default", name: "Ask", description: "Asks before edits and commands" },
  { id: "acceptEdits", name: "Accept edits", description: "Edits the project without asking" },
  { id: "plan", name: "Plan", description: "Only reads, until you approve its plan" },
  { id: "explore", name: "Explore", description: "Only reads" },
  { id: "dontAsk", name: "Do not ask", description: "Denies whatever would need approval" },
  { id: "bypass", name: "Bypass", description: "Runs all that no rule denies" },
];

export interface EditorSettings {
  userId: string | undefined;
  /** The mode that a session starts in. */
  mode: PermissionMode;
  redact(text: string): string;
}

function checkFolder(cwd: string): void {
  if (isAbsolute(cwd) && statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return;
  throw RequestError.invalidParams(undefined, `cwd must be the absolute path of a folder, and ${cwd} is not.`);
}

export function createEditorApp(agent: BelayAgent, sessions: EditorSessions, settings: EditorSettings): AgentApp {
  const { userId, mode } = settings;
  const canPlan = agent.plugins.includes("planMode");
  const availableModes = MODES.filter(({ id }) => canPlan || id !== "plan");

  function opened(sessionId: string) {
    const editor = sessions.get(sessionId);
    if (!editor) throw RequestError.sessionNotFound(sessionId);
    return editor;
  }

  /** Runs `work`, and puts the cause of a failure in the error's message, which is what an editor shows. */
  async function explained<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof RequestError) throw error;
      const message = settings.redact(messageOf(error));
      if (hasCode(error, "invalid_input")) throw RequestError.invalidParams(undefined, message);
      throw RequestError.internalError(undefined, message);
    }
  }

  return createApp({ name: "belay" })
    .onRequest("initialize", () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: "belay", version: RELEASE },
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { image: true, embeddedContext: true },
        mcpCapabilities: { http: true, sse: true },
      },
      authMethods: [],
    }))
    .onRequest("session/new", ({ params: { cwd, mcpServers } }) =>
      explained(async () => {
        checkFolder(cwd);
        const { sessionId } = await sessions.open({ sessionId: randomUUID(), cwd, mode }, mcpServers);
        return { sessionId, modes: { availableModes, currentModeId: mode } };
      }),
    )
    .onRequest("session/load", ({ params: { sessionId, cwd, mcpServers }, client }) =>
      explained(async () => {
        checkFolder(cwd);
        const session = agent.session({ userId, sessionId });
        const { seq, values, pending, turns } = await session.snapshot({ messages: false });
        if (!seq && !sessions.get(sessionId)) throw RequestError.sessionNotFound(sessionId);
        const editor = await sessions.open({ sessionId, cwd, mode }, mcpServers);
        async function send(updates: SessionUpdate[]): Promise<void> {
          for (const update of updates) await client.notify("session/update", { sessionId, update });
        }
        // A child's result starts a turn as a user's message, but the user did not write it.
        const notTyped = new Set(turns.filter(({ origin }) => origin).map(({ from }) => from));
        let index = 0;
        for await (const message of session.messages({ upTo: seq, images: false })) {
          const isHidden = notTyped.has(index++) && message.role === "user";
          if (!isHidden) await send(updatesOfMessage(message, editor));
        }
        const question = questionText(pending[0]);
        await send([...planUpdates(values["belay:todos"]), ...(question ? [remark(question)] : [])]);
        editor.shownSeq = seq;
        return { modes: { availableModes, currentModeId: canPlan && values["belay:planMode"] ? "plan" : mode } };
      }),
    )
    .onRequest("session/set_mode", ({ params: { sessionId, modeId } }) =>
      explained(async () => {
        const editor = opened(sessionId);
        if (!availableModes.some(({ id }) => id === modeId)) {
          const ids = availableModes.map(({ id }) => id).join(", ");
          throw RequestError.invalidParams(undefined, `There is no mode ${modeId}. The modes are: ${ids}.`);
        }
        const session = agent.session({ userId, sessionId });
        const { values, seq } = await session.snapshot({ last: 1 });
        const plans = modeId === "plan";
        editor.mode = PERMISSION_MODES.find((id) => id === modeId) ?? "default";
        if (canPlan && plans !== Boolean(values["belay:planMode"])) {
          await session.setPlanMode(plans);
          if (editor.shownSeq === seq) editor.shownSeq = undefined;
        }
        return {};
      }),
    )
    .onRequest("session/prompt", ({ params, client, signal: requestSignal }) =>
      explained(async () => {
        const editor = opened(params.sessionId);
        refuseIfBusy(editor);
        const input = params.prompt.map((block) => partOf(block, editor.cwd));
        const cancel = new AbortController();
        const signal = AbortSignal.any([cancel.signal, requestSignal]);
        const ended = runPrompt(input, { agent, userId, editor, client, signal });
        editor.prompt = { cancel, ended };
        try {
          return { stopReason: await ended };
        } finally {
          editor.prompt = undefined;
        }
      }),
    )
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.prompt?.cancel.abort());
}
