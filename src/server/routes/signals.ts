import { z } from "zod";
import * as schemas from "../schemas.ts";
import { OK, type Route, route } from "./route.ts";

const signal = route({
  name: "signal",
  summary: "Store a signal, which ends one wait of a workflow, now or later. It needs a trusted key.",
  method: "POST",
  path: "/sessions/{sessionId}/signals/{name}",
  trustedOnly: true,
  body: z.strictObject({ value: z.unknown().optional(), requestId: schemas.id.optional() }),
  responses: { 202: schemas.done },
  async handle({ agent, ids, params, body, byteLimit }) {
    const { value, ...options } = body;
    await byteLimit.answer(ids.userId, body, () => agent.session(ids).signal(params.name!, value, options));
    return OK;
  },
});

export const signalRoutes: Route[] = [signal];
