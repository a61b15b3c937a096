import { z } from "zod";
import { meterOf } from "../../core/meter.ts";
import { chunkSource, joinReadyTexts } from "../../http/stream.ts";
import * as schemas from "../schemas.ts";
import { snapshotJson } from "../snapshot-json.ts";
import { trackedBody } from "../streams.ts";
import { validate } from "../validate.ts";
import { OK, type Route, route } from "./route.ts";

export const snapshot = route({
  name: "getSession",
  summary: "A snapshot, and the seq to follow its events from. A session that has not begun is empty, at seq 0.",
  method: "GET",
  path: "/sessions/{sessionId}",
  query: z.object({ last: schemas.count(0).optional().describe("Only this many of the newest messages.") }),
  responses: { 200: schemas.snapshot },
  async handle({ agent, ids, query, openRequest }) {
    const session = agent.session(ids);
    if (query.last !== undefined) return session.snapshot(query);
    const body = trackedBody(chunkSource(await snapshotJson(session)), openRequest);
    return new Response(body, { headers: { "content-type": "application/json" } });
  },
});

const remove = route({
  name: "deleteSession",
  summary: "Delete a session, and its children's.",
  method: "DELETE",
  path: "/sessions/{sessionId}",
  responses: { 200: schemas.done },
  async handle({ agent, ids }) {
    await agent.session(ids).delete();
    return OK;
  },
});

export const status = route({
  name: "getStatus",
  summary: "The session's state, queue and usage, without its messages.",
  method: "GET",
  path: "/sessions/{sessionId}/status",
  responses: { 200: schemas.status },
  handle: ({ agent, ids }) => agent.session(ids).status(),
});

const values = route({
  name: "getValues",
  summary: "The session's values, such as its todos and its plan's path, without its messages.",
  method: "GET",
  path: "/sessions/{sessionId}/values",
  responses: { 200: z.object({ values: z.record(z.string(), z.unknown()) }) },
  handle: async ({ agent, ids }) => ({ values: (await agent.session(ids).state()).values }),
});

const fork = route({
  name: "fork",
  summary: "Copy the session, up to and including the turn atTurn.",
  method: "POST",
  path: "/sessions/{sessionId}/fork",
  body: z.strictObject({ sessionId: schemas.id.optional(), atTurn: schemas.id.optional() }),
  responses: { 201: z.object({ sessionId: z.string() }) },
  async handle({ agent, ids, body, byteLimit }) {
    const bytes = (await meterOf(agent)?.sessionBytes(ids)) ?? 0;
    const { sessionId } = await byteLimit.store(ids.userId, bytes, () => agent.session(ids).fork(body));
    return { sessionId };
  },
});

const compact = route({
  name: "compact",
  summary: "Summarise the older part of the context now.",
  method: "POST",
  path: "/sessions/{sessionId}/compact",
  responses: { 200: schemas.done },
  async handle({ agent, ids, turnLimit, openRequest }) {
    openRequest.onEnd(await turnLimit.acquire(ids.userId ?? ""));
    await agent.session(ids).compact();
    return OK;
  },
});

const planMode = route({
  name: "setPlanMode",
  summary: "Turn plan mode on or off.",
  method: "POST",
  path: "/sessions/{sessionId}/plan-mode",
  body: z.strictObject({ on: z.boolean() }),
  responses: { 200: schemas.done },
  async handle({ agent, ids, body, byteLimit }) {
    await byteLimit.store(ids.userId, 0, () => agent.session(ids).setPlanMode(body.on));
    return OK;
  },
});

const asLine = (text: string) => (text.endsWith("\n") ? text : `${text}\n`);

const exportLog = route({
  name: "export",
  summary: "The session's log as JSON lines, which agent.import() reads back.",
  method: "GET",
  path: "/sessions/{sessionId}/export",
  responses: { 200: "application/x-ndjson" },
  async handle({ agent, ids, openRequest }) {
    const lines = agent.session(ids).export()[Symbol.asyncIterator]();
    // Read the first line before sending headers, so that a failure still gets an HTTP status.
    const first = await lines.next();
    async function* all() {
      for (let line = first; !line.done; line = await lines.next()) yield asLine(line.value);
    }
    return new Response(trackedBody(chunkSource(joinReadyTexts(all())), openRequest), {
      headers: {
        "content-type": "application/x-ndjson",
        "content-disposition": 'attachment; filename="session.jsonl"',
      },
    });
  },
});

const bill = route({
  name: "getBill",
  summary: "The tokens of the session's next request, by source. It calls no model.",
  method: "GET",
  path: "/sessions/{sessionId}/bill",
  responses: { 200: schemas.bill },
  handle: ({ agent, ids }) => agent.inspect(ids),
});

const usage = route({
  name: "getSessionUsage",
  summary: "The sum of the records of the session's model calls and its children's, as agent.usage() counts them.",
  method: "GET",
  path: "/sessions/{sessionId}/usage",
  responses: { 200: schemas.usage },
  async handle({ agent, ids }) {
    const recorded = await meterOf(agent)?.sessionUsage?.(ids);
    return recorded ?? (await agent.session(ids).status()).usage;
  },
});

const commit = z.object({ seq: schemas.count(0) });

const pastRequest = route({
  name: "getRequest",
  summary: "The request that the model answered in the commit seq, the one that holds its model_call_end.",
  method: "GET",
  path: "/sessions/{sessionId}/requests/{seq}",
  responses: { 200: schemas.pastRequest },
  handle: ({ agent, ids, params }) => agent.session(ids).request(validate(commit, params, "path").seq),
});

export const sessionRoutes: Route[] = [
  snapshot,
  remove,
  status,
  values,
  fork,
  compact,
  planMode,
  exportLog,
  bill,
  usage,
  pastRequest,
];
