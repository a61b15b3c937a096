import { z } from "zod";
import { checkInput } from "../../core/check-only.ts";
import * as schemas from "../schemas.ts";
import { OK, type Route, route } from "./route.ts";

const rewind = route({
  name: "rewind",
  summary: "Take a turn and the later ones out of the conversation. It is 409 while a turn is running or queued.",
  method: "POST",
  path: "/sessions/{sessionId}/rewind",
  body: z.strictObject({
    beforeTurn: schemas.id,
    dryRun: z.boolean().optional().describe("Change nothing, and only list the writes."),
    files: z.boolean().optional().describe("Also restore the files that those turns changed. It needs checkpoints."),
    nextInput: schemas.input.optional().describe("What you will submit next. If that would be refused, so is this."),
  }),
  responses: {
    200: z.object({
      writes: z.array(z.object({ tool: z.string(), args: z.record(z.string(), z.unknown()) })),
      conflicts: z.array(z.string()),
    }),
  },
  async handle({ agent, ids, body: { nextInput, ...options } }) {
    const session = agent.session(ids);
    if (nextInput !== undefined) await checkInput(session, nextInput);
    return session.rewind(options);
  },
});

const changes = route({
  name: "listChanges",
  summary: "The files that the session has changed, with their old and new text. It needs checkpoints.",
  method: "GET",
  path: "/sessions/{sessionId}/changes",
  query: z.object({ sinceTurn: schemas.id.optional().describe("Only this turn and the later ones.") }),
  responses: {
    200: z.object({
      changes: z.array(
        z.object({
          path: z.string(),
          status: z.enum(["added", "modified", "deleted"]),
          before: z.string().optional(),
          after: z.string().optional(),
        }),
      ),
    }),
  },
  handle: async ({ agent, ids, query }) => ({ changes: await agent.session(ids).changes(query) }),
});

const update = route({
  name: "updateSession",
  summary: "Change the session's title.",
  method: "PATCH",
  path: "/sessions/{sessionId}",
  body: z.strictObject({ title: z.string() }),
  responses: { 200: schemas.done },
  async handle({ agent, ids, body, byteLimit }) {
    await byteLimit.store(ids.userId, Buffer.byteLength(body.title), () => agent.session(ids).update(body));
    return OK;
  },
});

const feedback = route({
  name: "feedback",
  summary: "Rate a turn, in place of any earlier rating.",
  method: "POST",
  path: "/sessions/{sessionId}/turns/{turnId}/feedback",
  body: schemas.feedback,
  responses: { 200: schemas.done },
  async handle({ agent, ids, params, body, byteLimit }) {
    const bytes = Buffer.byteLength(body.comment ?? "");
    await byteLimit.store(ids.userId, bytes, () => agent.session(ids).feedback(params.turnId!, body));
    return OK;
  },
});

const withdraw = route({
  name: "withdraw",
  summary: "Take back input that a snapshot lists in queued. It is 404 once the agent has read it.",
  method: "DELETE",
  path: "/sessions/{sessionId}/queued/{id}",
  responses: { 200: schemas.done },
  async handle({ agent, ids, params }) {
    await agent.session(ids).withdraw(params.id!);
    return OK;
  },
});

export const editRoutes: Route[] = [rewind, changes, update, feedback, withdraw];
