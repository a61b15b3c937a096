import { z } from "zod";
import * as schemas from "../schemas.ts";
import { OK, type Route, route } from "./route.ts";

const list = route({
  name: "listCredentials",
  summary: "The names of the caller's credentials. No route gives a value.",
  method: "GET",
  path: "/credentials",
  responses: { 200: z.object({ names: z.array(z.string()) }) },
  handle: async ({ agent, ids }) => ({ names: await agent.credentials(ids).list() }),
});

const set = route({
  name: "setCredential",
  summary: "Store one of the caller's credentials, encrypted.",
  method: "PUT",
  path: "/credentials/{name}",
  body: z.strictObject({ value: z.string() }),
  responses: { 200: schemas.done },
  async handle({ agent, ids, params, body: { value }, byteLimit }) {
    await byteLimit.store(ids.userId, Buffer.byteLength(value), () => agent.credentials(ids).set(params.name!, value));
    return OK;
  },
});

const remove = route({
  name: "deleteCredential",
  summary: "Delete one of the caller's credentials. Deleting oauth:<server> signs out of that server.",
  method: "DELETE",
  path: "/credentials/{name}",
  responses: { 200: schemas.done },
  async handle({ agent, ids, params }) {
    await agent.credentials(ids).delete(params.name!);
    return OK;
  },
});

export const credentialRoutes: Route[] = [list, set, remove];
