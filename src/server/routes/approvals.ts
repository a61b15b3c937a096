import { z } from "zod";
import { HttpError } from "../../http/errors.ts";
import * as schemas from "../schemas.ts";
import { OK, type Route, route } from "./route.ts";

const list = route({
  name: "listApprovals",
  summary: "The requests, of every user in the caller's tenant, that wait for one of the caller's roles.",
  method: "GET",
  path: "/approvals",
  responses: { 200: schemas.approvals },
  handle: async ({ agent, auth }) => ({ approvals: await agent.approvals(auth) }),
});

const answer = route({
  name: "answerApproval",
  summary: "Answer a request that waits for one of the caller's roles. A second answer is 404.",
  method: "POST",
  path: "/approvals",
  body: z.strictObject({
    userId: schemas.id.optional().describe("The session's user."),
    sessionId: schemas.id,
    id: schemas.requestId,
    answer: schemas.answer,
  }),
  responses: { 202: schemas.done },
  async handle({ agent, ids, auth: { roles, tenant }, body, byteLimit }) {
    if (ids.userId === undefined || !roles.length) {
      throw new HttpError("forbidden", "Only a named user who holds a role can answer approvals.");
    }
    const owner = { userId: body.userId, sessionId: body.sessionId };
    const session = agent.session({ ...owner, untrusted: ids.untrusted });
    const needed = (await session.pending()).find(({ id }) => id === body.id)?.by;
    // Another tenant's request must look the same as one that does not exist.
    const inTenant = needed ? await agent.approvals({ roles: needed, tenant }, owner) : [];
    if (!inTenant.some(({ request }) => request.id === body.id)) {
      throw new HttpError("not_found", "No such request waits for a role. It may have been answered, or have expired.");
    }
    const by = { userId: ids.userId, roles, tenant };
    await byteLimit.answer(owner.userId, body, () => session.respond(body.id, body.answer, { by }));
    return OK;
  },
});

export const approvalRoutes: Route[] = [list, answer];
