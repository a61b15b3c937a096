import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CONTEXT_WINDOW, INPUT, INSTRUCTIONS, MAX_STEPS } from "../../work.mjs";
import { KEY, linesOf, post } from "../http.mjs";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const headers = { authorization: `Bearer ${KEY}` };
const routeOf = (url, session) => `${url}/v1/agents/agent/sessions/${session}`;

export function commandOf({ app, model, folders }) {
  const config = {
    model: { ...model, contextWindow: CONTEXT_WINDOW },
    instructions: INSTRUCTIONS,
    tools: pathOf(`${app}.mjs`),
    codeMode: app === "durable",
    maxIters: MAX_STEPS,
    store: join(folders.data, "sessions.db"),
    workspace: folders.workspace,
    auth: { apiKeys: [{ key: KEY, user: "ana" }] },
  };
  writeFileSync(join(folders.home, "belay.yaml"), JSON.stringify(config));
  return { script: pathOf("../../../../dist/bin.js"), args: ["serve"], portVariable: "BELAY_SERVER_PORT" };
}

export const SCRIPT_ARGUMENT = "code";

export async function submit(url) {
  const session = randomUUID();
  await post(`${routeOf(url, session)}/turns`, headers, { input: INPUT });
  return session;
}

export const approve = (url, session, id) =>
  post(`${routeOf(url, session)}/respond`, headers, { id, answer: { decision: "approve" } });

export const confirm = (url, session, id, result) =>
  post(`${routeOf(url, session)}/respond`, headers, { id, answer: { result } });

export async function* events(url, session) {
  for await (const line of linesOf(`${routeOf(url, session)}/events?after=0`, headers)) {
    if (!line.startsWith("data:")) continue;
    const event = JSON.parse(line.slice("data:".length));
    if (event.type === "text_delta") yield { text: event.delta };
    if (event.type === "agent_result" && event.reply.status === "suspended") {
      yield { request: event.reply.pending[0].id };
    }
    if (event.type === "agent_end" && event.status !== "suspended") yield { outcome: event.status };
  }
}
