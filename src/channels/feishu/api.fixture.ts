// Feishu's HTTP API, for the stand-in.
import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { trySend } from "../shared/loopback.fixture.ts";
import type { Shown, StandIn } from "../stand-in.fixture.ts";

export const APP = { appId: "cli_0123456789abcdef", appSecret: "feishu-app-secret" };
export const BOT_ID = "ou_bot";
export const MAX_CARD_BYTES = 30 * 1024;
/** A direct chat's id is this and the person's id. */
export const DIRECT = "oc_direct_";

export interface FeishuState extends Pick<StandIn, "shown" | "drafts" | "onSend"> {
  /** Tokens that Feishu takes. Clear it to revoke them. */
  tokens: Set<string>;
  faults: { streamLapsed?: boolean; rootRecalled?: boolean; namesForbidden?: boolean; filesForbidden?: boolean };
  /** People's messages, by id. */
  messages: Map<string, { chatId: string; type: string; content: string }>;
  /** By key. */
  files: Map<string, { name: string; data: Buffer }>;
  /** How each message of the bot was sent. `values` are what its buttons give back. */
  posts: {
    id: string;
    type: string;
    isInThread: boolean;
    isDeleted?: boolean;
    shown?: Shown;
    values: { button: string }[];
  }[];
}

interface Element {
  tag: string;
  content: string;
  text: { content: string };
  behaviors: [{ value: { button: string } }];
}

interface Outgoing {
  msg_type: string;
  content: string;
  uuid: string;
  reply_in_thread?: boolean;
}

const ok = (data: object = {}) => Response.json({ code: 0, msg: "success", data });
const failure = (code: number, msg: string, init: ResponseInit = { status: 400 }) => Response.json({ code, msg }, init);
const troubleResponse = (trouble: "fail" | "limit") =>
  trouble === "fail"
    ? failure(2200, "internal error", { status: 500 })
    : failure(99991400, "request trigger frequency limit", { status: 429, headers: { "x-ogw-ratelimit-reset": "1" } });

export function createFeishuApi(state: FeishuState): Hono {
  const app = new Hono().basePath("/open-apis");
  const cards = new Map<string, { sequence: number; text: string; to?: string }>();
  const idsByUuid = new Map<string, string>();

  app.post("/auth/v3/tenant_access_token/internal", async (c) => {
    const { app_id, app_secret } = await c.req.json();
    if (app_id !== APP.appId || app_secret !== APP.appSecret)
      return failure(10014, "app secret invalid", { status: 200 });
    const token = `t-${randomUUID()}`;
    state.tokens.add(token);
    return c.json({ code: 0, msg: "ok", tenant_access_token: token, expire: 7200 });
  });
  app.use(async (c, next) => {
    if (state.tokens.has(c.req.header("authorization")?.replace("Bearer ", "") ?? "")) return next();
    return failure(99991663, "Invalid access token for authorization.");
  });
  app.get("/bot/v3/info", (c) => c.json({ code: 0, msg: "ok", bot: { open_id: BOT_ID, app_name: "Desk" } }));
  app.get("/contact/v3/users/:id", (c) =>
    state.faults.namesForbidden
      ? failure(99991672, "Access denied.")
      : ok({ user: { name: `Person${c.req.param("id")}` } }),
  );

  async function post(to: string, body: Outgoing): Promise<Response> {
    const { msg_type: type, uuid } = body;
    if (idsByUuid.has(uuid)) return ok({ message_id: idsByUuid.get(uuid) });
    if (Buffer.byteLength(JSON.stringify(body)) > (type === "text" ? 150 * 1024 : MAX_CARD_BYTES)) {
      return failure(230025, "The length of the message content reaches its limit.");
    }
    const content = JSON.parse(body.content);
    const sent = { id: `om_${randomUUID()}`, type, isInThread: body.reply_in_thread === true };
    if (content.type === "card") {
      cards.get(content.data.card_id)!.to = to;
      state.posts.push({ ...sent, values: [] });
      return ok({ message_id: sent.id });
    }
    const [markdown, ...buttons]: Element[] = content.body?.elements ?? [];
    const shown: Shown = { to, text: markdown?.content ?? content.text ?? "" };
    if (type === "image" || type === "file") shown.file = state.files.get(content[`${type}_key`]);
    if (buttons.length) {
      shown.buttons = buttons.map(({ text, behaviors }) => ({ label: text.content, value: behaviors[0].value.button }));
    }
    const trouble = await trySend(state, () => {
      idsByUuid.set(uuid, sent.id);
      state.posts.push({ ...sent, shown, values: buttons.map(({ behaviors }) => behaviors[0].value) });
      state.shown.push(shown);
    });
    return trouble ? troubleResponse(trouble) : ok({ message_id: sent.id });
  }

  app.post("/im/v1/messages", async (c) => {
    const body = await c.req.json();
    const isChat = c.req.query("receive_id_type") === "chat_id";
    if (!isChat && body.receive_id.startsWith(DIRECT)) return failure(99992351, "The id is not a valid open_id.");
    return post(isChat ? body.receive_id.replace(DIRECT, "") : body.receive_id, body);
  });
  app.post("/im/v1/messages/:id/reply", async (c) => {
    if (state.faults.rootRecalled) return failure(230011, "The message was withdrawn.");
    return post(state.messages.get(c.req.param("id"))!.chatId.replace(DIRECT, ""), await c.req.json());
  });
  app.get("/im/v1/messages/:id", (c) => {
    const { type, content } = state.messages.get(c.req.param("id"))!;
    return ok({ items: [{ msg_type: type, body: { content } }] });
  });
  app.delete("/im/v1/messages/:id", (c) => {
    state.posts.find(({ id }) => id === c.req.param("id"))!.isDeleted = true;
    return ok();
  });
  app.get("/im/v1/messages/:id/resources/:key", (c) => {
    const { id, key } = c.req.param();
    const isRight = state.messages.get(id)?.content.includes(`"${c.req.query("type")}_key":"${key}"`);
    return isRight ? new Response(state.files.get(key)!.data) : failure(234003, "File not in message.");
  });
  for (const type of ["image", "file"]) {
    app.post(`/im/v1/${type}s`, async (c) => {
      if (state.faults.filesForbidden) return failure(99991672, "Access denied.");
      const file = (await c.req.formData()).get(type) as File;
      const key = randomUUID();
      state.files.set(key, { name: file.name, data: Buffer.from(await file.arrayBuffer()) });
      return ok({ [`${type}_key`]: key });
    });
  }

  app.post("/cardkit/v1/cards", () => {
    const id = randomUUID();
    cards.set(id, { sequence: 0, text: "" });
    return ok({ card_id: id });
  });
  app.use("/cardkit/v1/cards/:id/*", async (c, next) => {
    const card = cards.get(c.req.param("id"))!;
    const { sequence } = await c.req.json();
    if (sequence <= card.sequence) return failure(300317, "sequence number compare failed");
    card.sequence = sequence;
    return next();
  });
  app.put("/cardkit/v1/cards/:id/elements/answer/content", async (c) => {
    if (state.faults.streamLapsed) return failure(300309, "streaming mode is closed");
    const { content } = await c.req.json();
    cards.get(c.req.param("id"))!.text = content;
    state.drafts.push(content);
    return ok();
  });
  app.patch("/cardkit/v1/cards/:id/settings", async (c) => {
    const { to, text } = cards.get(c.req.param("id"))!;
    const trouble = await trySend(state, () => state.shown.push({ to: to!, text }));
    return trouble ? troubleResponse(trouble) : ok();
  });
  return app;
}
