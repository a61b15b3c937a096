// DingTalk on loopback: the Stream connection, session webhooks, the robot's API and AI cards.
import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { startLoopback, trySend, verdictOf } from "../shared/loopback.fixture.ts";
import type { Deliver, Said, Shown, StandIn } from "../stand-in.fixture.ts";

const CLIENT = { clientId: "ding-app", clientSecret: "ding-client-secret" };
const BOT_ID = "$:LWCP_v1:$bot";
const MESSAGES_TOPIC = "/v1.0/im/bot/messages/get";
export const MAX_LENGTH = 5000;

export interface DingTalkStandIn extends StandIn {
  /** The path of each call. */
  calls: string[];
  /** Tokens that DingTalk takes. Clear it to revoke them. */
  tokens: Set<string>;
  /** Ways in which DingTalk can let a message down. */
  faults: { sessionLapsed?: boolean; cardUndelivered?: boolean; cardLapsed?: boolean; flowControlled?: boolean };
  frame(type: string, topic: string, data: object): Deliver;
  /** A message with some of its fields replaced. */
  messageWith(said: Said, fields: object): Deliver;
}

const failure = (status: number, code: string, message: string) => Response.json({ code, message }, { status });
const troubleResponse = (trouble: "fail" | "limit") =>
  trouble === "fail"
    ? failure(503, "ServiceUnavailable", "The request has failed due to a temporary failure of the server.")
    : failure(403, "Forbidden.AccessDenied.QpsLimitForAppkeyAndApi", "Too many calls.");

export async function startDingTalk(): Promise<DingTalkStandIn> {
  const tickets = new Set<string>();
  const files = new Map<string, { name: string; data: Buffer }>();
  const cards = new Map<string, string>();
  const app = new Hono();

  app.use(async (c, next) => {
    self.calls.push(c.req.path);
    await next();
  });
  app.post("/v1.0/gateway/connections/open", async (c) => {
    const { clientSecret, subscriptions } = await c.req.json();
    if (clientSecret !== CLIENT.clientSecret) return failure(401, "authFailed", "鉴权失败");
    const ticket = randomUUID();
    if (subscriptions.some(({ topic }: { topic: string }) => topic === MESSAGES_TOPIC)) tickets.add(ticket);
    return c.json({ endpoint: `${loopback.url.replace("http", "ws")}/connect`, ticket });
  });
  app.post("/v1.0/oauth2/accessToken", async (c) => {
    const { appKey, appSecret } = await c.req.json();
    if (appKey !== CLIENT.clientId || appSecret !== CLIENT.clientSecret) {
      return failure(400, "invalidClientIdOrSecret", "无效的clientId或clientSecret");
    }
    const accessToken = randomUUID();
    self.tokens.add(accessToken);
    return c.json({ accessToken, expireIn: 7200 });
  });
  app.use("/v1.0/*", async (c, next) => {
    if (self.tokens.has(c.req.header("x-acs-dingtalk-access-token") ?? "")) return next();
    return failure(400, "InvalidAuthentication", "不合法的access_token");
  });

  app.post("/robot/sendBySession", async (c) => {
    if (self.faults.sessionLapsed) return c.json({ errcode: 300001, errmsg: "session 不存在" });
    const { title, text } = (await c.req.json()).markdown;
    if (!title || text.length > MAX_LENGTH) return c.json({ errcode: 40035, errmsg: "参数错误" });
    const trouble = await trySend(self, () => self.shown.push({ to: c.req.query("session")!, text }));
    if (trouble === "limit") return c.json({ errcode: 130101, errmsg: "send too fast" });
    return trouble ? troubleResponse(trouble) : c.json({ errcode: 0, errmsg: "ok" });
  });

  async function sendAsRobot(to: string, body: { robotCode: string; msgKey: string; msgParam: string }) {
    if (body.robotCode !== CLIENT.clientId)
      return failure(400, "invalidParameter.robotCode.notExsit", "No such robot.");
    if (Buffer.byteLength(body.msgParam) > 15_000)
      return failure(400, "invalidParameter.msgParam.tooLong", "Too long.");
    const { text, mediaId, photoURL } = JSON.parse(body.msgParam);
    const shown: Shown =
      body.msgKey === "sampleMarkdown" ? { to, text } : { to, text: "", file: files.get(mediaId ?? photoURL) };
    const trouble = await trySend(self, () => self.shown.push(shown));
    return trouble ? troubleResponse(trouble) : Response.json({ processQueryKey: randomUUID() });
  }
  app.post("/v1.0/robot/oToMessages/batchSend", async (c) => {
    const body = await c.req.json();
    if (self.faults.flowControlled) return c.json({ flowControlledStaffIdList: body.userIds });
    return sendAsRobot(body.userIds[0], body);
  });
  app.post("/v1.0/robot/groupMessages/send", async (c) => {
    const body = await c.req.json();
    return sendAsRobot(body.openConversationId, body);
  });

  app.post("/media/upload", async (c) => {
    if (!self.tokens.has(c.req.query("access_token") ?? ""))
      return c.json({ errcode: 40014, errmsg: "不合法的access_token" });
    const media = (await c.req.formData()).get("media") as File;
    const mediaId = `@${randomUUID()}`;
    files.set(mediaId, { name: media.name, data: Buffer.from(await media.arrayBuffer()) });
    return c.json({ errcode: 0, media_id: mediaId, type: c.req.query("type") });
  });
  app.post("/v1.0/robot/messageFiles/download", async (c) =>
    c.json({ downloadUrl: `${loopback.url}/files/${(await c.req.json()).downloadCode}` }),
  );
  app.get("/files/:code", (c) => new Response(files.get(c.req.param("code"))!.data));

  app.post("/v1.0/card/instances/createAndDeliver", async (c) => {
    const { outTrackId, openSpaceId } = await c.req.json();
    const [, spaceId] = openSpaceId.match(/^dtv1\.card\/\/IM_(?:GROUP|ROBOT)\.(.+)$/);
    const success = !self.faults.cardUndelivered;
    if (success) cards.set(outTrackId, spaceId);
    return c.json({ success: true, result: { outTrackId, deliverResults: [{ spaceId, success }] } });
  });
  app.put("/v1.0/card/streaming", async (c) => {
    const { outTrackId, content, isFinalize } = await c.req.json();
    if (self.faults.cardLapsed) return failure(400, "param.stream.closed", "The stream is closed.");
    const to = cards.get(outTrackId);
    if (to && !isFinalize) self.drafts.push(content);
    // A card that was closed with only an ellipsis is no message.
    const isAnswer = to && isFinalize && content !== "…";
    const trouble = isAnswer && (await trySend(self, () => self.shown.push({ to, text: content })));
    return trouble ? troubleResponse(trouble) : c.json({ success: true, result: true });
  });

  const loopback = await startLoopback(app.fetch, (socket, query) => {
    if (tickets.delete(query.get("ticket") ?? "")) loopback.accept(socket);
    else socket.terminate();
  });

  function contentOf({ text, quote, file }: Said): object {
    if (!file) {
      const replied = quote && { isReplyMsg: true, repliedMsg: { msgType: "text", content: { text: quote } } };
      return { msgtype: "text", text: { content: ` ${text}`, ...replied } };
    }
    const downloadCode = randomUUID();
    files.set(downloadCode, file);
    if (file.name.endsWith(".png")) {
      return { msgtype: "richText", content: { richText: [{ text }, { type: "picture", downloadCode }] } };
    }
    // A file has no caption, so words about it are a reply to it.
    const content = { downloadCode, fileName: file.name };
    if (!text) return { msgtype: "file", content };
    return { msgtype: "text", text: { content: text, isReplyMsg: true, repliedMsg: { msgType: "file", content } } };
  }

  const settings = {
    kind: "dingtalk",
    ...CLIENT,
    baseURL: loopback.url,
    cardTemplateId: "ai.schema",
  };
  const self: DingTalkStandIn = {
    settings,
    refusedSettings: { ...settings, clientSecret: "wrong-client-secret" },
    shown: [],
    drafts: [],
    calls: [],
    tokens: new Set(),
    faults: {},
    frame: (type, topic, data) => async () => {
      const socket = await loopback.socket();
      if (!socket) return false;
      const headers = { messageId: randomUUID(), topic, contentType: "application/json", time: String(Date.now()) };
      socket.send(JSON.stringify({ specVersion: "1.0", type, headers, data: JSON.stringify(data) }));
      return verdictOf(socket, (frame) => {
        const reply = JSON.parse(frame.toString());
        return reply.headers.messageId === headers.messageId ? reply.code === 200 : undefined;
      });
    },
    messageWith(said, fields) {
      const { from, group } = said;
      return self.frame("CALLBACK", MESSAGES_TOPIC, {
        msgId: `msg${randomUUID()}`,
        createAt: Date.now(),
        conversationType: group ? "2" : "1",
        conversationId: group ?? `cid${from}`,
        ...(group && { conversationTitle: "Harbour", isInAtList: said.mentionsBot !== false }),
        senderId: said.bot === "self" ? BOT_ID : `$:LWCP_v1:$${from}`,
        senderStaffId: from,
        senderNick: `Person${from}`,
        chatbotUserId: BOT_ID,
        robotCode: CLIENT.clientId,
        sessionWebhook: `${loopback.url}/robot/sendBySession?session=${group ?? from}`,
        sessionWebhookExpiredTime: Date.now() + 90 * 60_000,
        ...contentOf(said),
        ...fields,
      });
    },
    message: (said) => self.messageWith(said, {}),
    unknownEvent: () => self.frame("EVENT", "*", { eventType: "user_add_org" }),
    connections: loopback.connections,
    close: loopback.close,
  };
  return self;
}
