import { z } from "zod";
import type { Session } from "../../core/agent.ts";
import type { UnfinishedTurn } from "../../core/api.ts";
import { shuttingDown } from "../../http/errors.ts";
import { MAX_DELAY_MS } from "../../lib/check.ts";
import { isBlank } from "../../lib/text.ts";
import { requireTrusted } from "../identity/identity.ts";
import * as schemas from "../schemas.ts";
import { sessionEventStream } from "../streams.ts";
import { validate } from "../validate.ts";
import { OK, type Route, type RouteContext, route } from "./route.ts";

/** Submits a turn within the user's limits. A scheduled turn is not queued, so only its bytes count. */
function submitWithinLimits(
  { agent, ids, body, turnLimit, byteLimit }: RouteContext<unknown, { requestId?: string; at?: unknown }>,
  submitTo: (session: Session) => Promise<{ turnId: string }>,
) {
  const session = agent.session(ids);
  const write = () => submitTo(session);
  if (body.at !== undefined) return byteLimit.queue(ids.userId, body, write);
  return turnLimit.submit({ agent, session, requestId: body.requestId }, (isRepeat) =>
    isRepeat ? write() : byteLimit.queue(ids.userId, body, write),
  );
}

const submit = route({
  name: "submit",
  summary: "Queue a turn. It is on disk when this answers, and the same requestId gives the same turn.",
  method: "POST",
  path: "/sessions/{sessionId}/turns",
  body: z.strictObject({
    input: schemas.input.refine(
      (input) => typeof input !== "string" || !isBlank(input),
      "must not be blank; send [] to have the history answered",
    ),
    requestId: schemas.id.optional(),
    messageId: schemas.id.optional(),
    at: schemas.time.optional(),
    extra: z.unknown().optional(),
    output: schemas.jsonSchema.optional(),
    instructions: z.string().optional(),
    tools: z
      .array(
        z.strictObject({ name: z.string(), description: z.string().optional(), input: schemas.jsonSchema.optional() }),
      )
      .optional(),
  }),
  responses: { 202: schemas.turn },
  handle(call) {
    const { input, ...options } = call.body;
    if (options.at !== undefined) requireTrusted(call.trusted, 'The option "at"');
    return submitWithinLimits(call, (session) => session.submit(input, options));
  },
});

const run = route({
  name: "run",
  summary: "Queue a turn that runs one tool and calls no model. It needs a trusted key.",
  method: "POST",
  path: "/sessions/{sessionId}/run",
  trustedOnly: true,
  body: z.strictObject({
    name: z.string(),
    args: z.record(z.string(), z.unknown()).optional(),
    requestId: schemas.id.optional(),
    at: schemas.time.optional(),
    extra: z.unknown().optional(),
  }),
  responses: { 202: schemas.turn },
  handle(call) {
    const { name, args, ...options } = call.body;
    return submitWithinLimits(call, (session) => session.run(name, args, options));
  },
});

const scheduled = route({
  name: "scheduled",
  summary: "The turns that wait for their time, soonest first. An interrupt that names one cancels it.",
  method: "GET",
  path: "/sessions/{sessionId}/scheduled",
  responses: { 200: schemas.scheduled },
  handle: async ({ agent, ids }) => ({ scheduled: await agent.session(ids).scheduled() }),
});

/** The reply, or `undefined` once `timeoutMs` has passed. */
async function waitForTurn(
  { agent, ids, params, openRequest, countAsStream }: RouteContext,
  timeoutMs: number | undefined,
) {
  countAsStream();
  openRequest.markResumable();
  if (openRequest.signal.aborted) throw shuttingDown();
  const waiting = new AbortController();
  const stop = () => waiting.abort();
  const timer = timeoutMs === undefined ? undefined : setTimeout(stop, timeoutMs);
  openRequest.signal.addEventListener("abort", stop);
  try {
    return await agent.session(ids).wait(params.turnId!, { signal: waiting.signal });
  } catch (error) {
    if (openRequest.signal.aborted) throw shuttingDown();
    if (!waiting.signal.aborted) throw error;
    return agent.session(ids).peek(params.turnId!);
  } finally {
    clearTimeout(timer);
  }
}

const getTurn = route({
  name: "getTurn",
  summary: "A turn's reply; 202 while it is queued or running. A turn that failed answers with its error.",
  method: "GET",
  path: "/sessions/{sessionId}/turns/{turnId}",
  query: z.object({
    wait: schemas.toggle.optional().describe("Answer when the turn next stops."),
    timeoutMs: schemas.count(0, MAX_DELAY_MS).optional().describe("Wait no longer than this."),
  }),
  responses: { 200: schemas.reply, 202: schemas.unfinishedTurn },
  async handle(call) {
    const { agent, ids, params, query } = call;
    const turnId = params.turnId!;
    const reply = await (query.wait ? waitForTurn(call, query.timeoutMs) : agent.session(ids).peek(turnId));
    const unfinished: UnfinishedTurn = { status: "running", sessionId: ids.sessionId!, turnId };
    return reply ?? Response.json(unfinished, { status: 202 });
  },
});

const lastEventId = z.object({ "Last-Event-ID": schemas.count(0).optional() });

export const events = route({
  name: "events",
  summary: "The session's events, past and then live. The last event of each commit has its seq as its id.",
  method: "GET",
  path: "/sessions/{sessionId}/events",
  query: z.object({
    after: schemas.count(0).optional().describe("The seq to continue from."),
    follow: schemas.toggle.optional().describe("false ends the stream after the past events."),
  }),
  headers: { "Last-Event-ID": "Replaces `after`, as when an EventSource reconnects." },
  responses: { 200: "text/event-stream" },
  async handle({ agent, ids, query: { after, follow = true }, request, openRequest, settings, countAsStream }) {
    const sent = { "Last-Event-ID": request.headers.get("last-event-id") || undefined };
    const from = validate(lastEventId, sent, "headers")["Last-Event-ID"] ?? after;
    countAsStream();
    openRequest.markResumable();
    return sessionEventStream(agent.session(ids), { after: from, follow }, openRequest, settings.heartbeatMs);
  },
});

const withInput = z.strictObject({ input: schemas.input });

const steer = route({
  name: "steer",
  summary: "Add input that the running turn reads before it ends. With none running, it starts one.",
  method: "POST",
  path: "/sessions/{sessionId}/steer",
  body: withInput.extend({ requestId: schemas.id.optional() }),
  responses: { 202: schemas.done },
  async handle({ agent, ids, body, turnLimit, byteLimit }) {
    const session = agent.session(ids);
    const { input, requestId } = body;
    const write = () => session.steer(input, { requestId });
    await turnLimit.submit({ agent, session }, () => byteLimit.queue(ids.userId, body, write));
    return OK;
  },
});

const observe = route({
  name: "observe",
  summary: "Add to the history, calling no model.",
  method: "POST",
  path: "/sessions/{sessionId}/observe",
  body: withInput,
  responses: { 200: schemas.done },
  async handle({ agent, ids, body, turnLimit, byteLimit }) {
    const write = () => agent.observe(body.input, ids);
    const submission = { agent, session: agent.session(ids), startsNoTurn: true };
    await turnLimit.submit(submission, () => byteLimit.queue(ids.userId, body, write));
    return OK;
  },
});

export const interrupt = route({
  name: "interrupt",
  summary: "Stop the current turn, or the named one. Queued turns go on.",
  method: "POST",
  path: "/sessions/{sessionId}/interrupt",
  body: z.strictObject({ turnId: schemas.id.optional() }),
  responses: { 202: schemas.done },
  async handle({ agent, ids, body }) {
    await agent.session(ids).interrupt(body.turnId);
    return OK;
  },
});

const resume = route({
  name: "resume",
  summary: "Continue the last turn, if it was interrupted or failed.",
  method: "POST",
  path: "/sessions/{sessionId}/resume",
  responses: { 202: schemas.turn },
  handle({ agent, ids, turnLimit, byteLimit }) {
    const session = agent.session(ids);
    return turnLimit.submit({ agent, session, joins: true }, () =>
      byteLimit.store(ids.userId, 0, () => session.resume()),
    );
  },
});

const respond = route({
  name: "respond",
  summary: "Answer a pending request. The turn goes on in the background; a second answer is 404.",
  method: "POST",
  path: "/sessions/{sessionId}/respond",
  body: z.strictObject({ id: schemas.requestId, answer: schemas.answer }),
  responses: { 202: schemas.done },
  async handle({ agent, ids, trusted, body, byteLimit }) {
    if ("args" in body.answer) requireTrusted(trusted, "Changing the arguments of your own call");
    await byteLimit.answer(ids.userId, body, () => agent.session(ids).respond(body.id, body.answer));
    return OK;
  },
});

export const turnRoutes: Route[] = [
  submit,
  run,
  scheduled,
  getTurn,
  events,
  steer,
  observe,
  interrupt,
  resume,
  respond,
];
