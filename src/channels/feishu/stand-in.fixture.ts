// Feishu on loopback: events by webhook or on the long connection, and the API that `api.fixture.ts` serves.
import { createCipheriv, createHash, randomBytes, randomUUID } from "node:crypto";
import { Hono } from "hono";
import protobuf from "protobufjs";
import { startLoopback, verdictOf } from "../shared/loopback.fixture.ts";
import { postEvent } from "../shared/webhook-stand-in.fixture.ts";
import type { Deliver, Said, StandIn } from "../stand-in.fixture.ts";
import { APP, BOT_ID, createFeishuApi, DIRECT, type FeishuState } from "./api.fixture.ts";

const WEBHOOK = { encryptKey: "feishu-encrypt-key", verificationToken: "feishu-verification-token" };
/** Smaller than Feishu's, so that most events come in several frames. */
const FRAME_BYTES = 400;
const CONTROL = 0;
const DATA = 1;
const CLIENT_CONFIG = { PingInterval: 90, ReconnectCount: -1, ReconnectInterval: 120, ReconnectNonce: 30 };

// The two ids are 64 bits wide, but the SDK turns those off in the shared library. Small ones are encoded the same.
const Frame = protobuf
  .parse(`
    message Header { required string key = 1; required string value = 2; }
    message Frame {
      required uint32 SeqID = 1; required uint32 LogID = 2; required int32 service = 3; required int32 method = 4;
      repeated Header headers = 5; optional bytes payload = 8;
    }`)
  .root.lookupType("Frame");

export interface FeishuStandIn extends StandIn, FeishuState {
  /** A message with some fields of its `message` replaced. */
  messageWith(said: Said, fields: object): Deliver;
}

export interface Signing {
  encryptKey?: string;
  timestamp?: string;
}

/** The headers and body of a webhook request. */
export function signedRequest(
  payload: object,
  signing: Signing = {},
): { headers: Record<string, string>; body: string } {
  const { encryptKey = WEBHOOK.encryptKey, timestamp = String(Math.floor(Date.now() / 1000)) } = signing;
  const iv = randomBytes(16);
  const cipher = createCipheriv("aes-256-cbc", createHash("sha256").update(WEBHOOK.encryptKey).digest(), iv);
  const encrypt = Buffer.concat([iv, cipher.update(JSON.stringify(payload)), cipher.final()]).toString("base64");
  const body = JSON.stringify({ encrypt }, null, 1);
  const nonce = randomUUID();
  const signature = createHash("sha256")
    .update(timestamp + nonce + encryptKey + body)
    .digest("hex");
  const headers = {
    "x-lark-request-timestamp": timestamp,
    "x-lark-request-nonce": nonce,
    "x-lark-signature": signature,
  };
  return { headers, body };
}

export function eventOf(type: string, event: object, token = WEBHOOK.verificationToken): object {
  return { schema: "2.0", header: { event_id: randomUUID(), event_type: type, token, app_id: APP.appId }, event };
}

/** By webhook, what is said in a group is in a thread. On the long connection, it is in the group itself. */
export async function startFeishu(mode: "webhook" | "long connection"): Promise<FeishuStandIn> {
  const app = new Hono();
  const loopback = await startLoopback(app.fetch, (socket) =>
    socket.on("message", (data: Buffer) => {
      if (Frame.toObject(Frame.decode(data)).method !== CONTROL) return;
      const headers = [{ key: "type", value: "pong" }];
      const payload = Buffer.from(JSON.stringify(CLIENT_CONFIG));
      socket.send(Frame.encode({ SeqID: 0, LogID: 0, service: 7, method: CONTROL, headers, payload }).finish());
      // The SDK misses a frame that comes with the handshake, so events wait for its first ping.
      loopback.accept(socket);
    }),
  );

  const postWebhook = ({ body, headers = {} }: { body: string; headers?: Record<string, string> }) =>
    postEvent(self, body, headers);

  async function pushFrames(payload: object): Promise<boolean> {
    const socket = await loopback.socket();
    if (!socket) return false;
    const bytes = Buffer.from(JSON.stringify(payload));
    const id = randomUUID();
    const sum = Math.ceil(bytes.length / FRAME_BYTES);
    for (let seq = 0; seq < sum; seq++) {
      const fields = { type: "event", message_id: id, trace_id: id, sum: String(sum), seq: String(seq) };
      const headers = Object.entries(fields).map(([key, value]) => ({ key, value }));
      const part = bytes.subarray(seq * FRAME_BYTES, (seq + 1) * FRAME_BYTES);
      socket.send(Frame.encode({ SeqID: seq, LogID: 1, service: 7, method: DATA, headers, payload: part }).finish());
    }
    return verdictOf(socket, (frame) => {
      const reply = Frame.toObject(Frame.decode(frame));
      const isOurs = reply.headers.some(({ value }: { value: string }) => value === id);
      return isOurs ? JSON.parse(reply.payload.toString()).code === 200 : undefined;
    });
  }

  function delivery(payload: object): Deliver {
    if (mode === "long connection") return () => pushFrames(payload);
    return async () => (await postWebhook(signedRequest(payload))) === 200;
  }

  function store(chatId: string, type: string, content: object, id = `om_${randomUUID()}`) {
    self.messages.set(id, { chatId, type, content: JSON.stringify(content) });
    return { message_id: id, message_type: type, content: JSON.stringify(content) };
  }

  function contentOf(chatId: string, { text, quote, file }: Said, mentionsBot: boolean): object {
    const key = randomUUID();
    if (file) self.files.set(key, file);
    if (file?.name.endsWith(".png")) {
      const mention = mentionsBot ? [{ tag: "at", user_id: "@_user_1", user_name: "Desk" }] : [];
      const lines = [[...mention, { tag: "text", text }], [{ tag: "img", image_key: key }]];
      return store(chatId, "post", { title: "", content: lines });
    }
    const quoted = file
      ? store(chatId, "file", { file_key: key, file_name: file.name })
      : quote && store(chatId, "text", { text: quote });
    // A file has no caption, so words about it quote it.
    if (quoted && !text) return quoted;
    const words = store(chatId, "text", { text: mentionsBot ? `@_user_1 ${text}` : text });
    return { ...words, ...(quoted && { parent_id: quoted.message_id }) };
  }

  function messageEvent(said: Said, fields: object = {}): object {
    const { from, group, bot } = said;
    const chatId = group ?? DIRECT + from;
    const mentionsBot = group !== undefined && said.mentionsBot !== false;
    const rootId = store(chatId, "text", { text: "The first message of the thread" }, `om_root_${chatId}`).message_id;
    return {
      sender: { sender_id: { open_id: bot === "self" ? BOT_ID : from }, sender_type: bot ? "bot" : "user" },
      message: {
        chat_id: chatId,
        chat_type: group ? "group" : "p2p",
        ...(group && mode === "webhook" && { thread_id: `omt_${group}`, root_id: rootId, parent_id: rootId }),
        ...(mentionsBot && { mentions: [{ key: "@_user_1", id: { open_id: BOT_ID }, name: "Desk" }] }),
        ...contentOf(chatId, said, mentionsBot),
        ...fields,
      },
    };
  }

  function forge(said: Said): Promise<number[]> {
    const event = messageEvent(said);
    const payload = eventOf("im.message.receive_v1", event);
    const requests = [
      signedRequest(payload, { encryptKey: "wrong" }),
      signedRequest(payload, { timestamp: String(Math.floor(Date.now() / 1000) - 3600) }),
      signedRequest(eventOf("im.message.receive_v1", event, "wrong")),
      { body: signedRequest(payload).body },
      { body: JSON.stringify(payload) },
      { body: "not JSON" },
    ];
    return Promise.all(requests.map(postWebhook));
  }

  const settings = { kind: "feishu", ...APP, baseURL: loopback.url, ...(mode === "webhook" && WEBHOOK) };
  const self: FeishuStandIn = {
    settings,
    refusedSettings: { ...settings, appSecret: "wrong-app-secret" },
    shown: [],
    drafts: [],
    tokens: new Set(),
    faults: {},
    messages: new Map(),
    files: new Map(),
    posts: [],
    messageWith: (said, fields) => delivery(eventOf("im.message.receive_v1", messageEvent(said, fields))),
    message: (said) => self.messageWith(said, {}),
    unknownEvent: () => delivery(eventOf("im.chat.updated_v1", { chat_id: "77" })),
    press(from, message, button) {
      const { id, values } = self.posts.find(({ shown }) => shown === message)!;
      const action = { tag: "button", value: values.find((value) => value.button === button.value) };
      return delivery(
        eventOf("card.action.trigger", { operator: { open_id: from }, action, context: { open_message_id: id } }),
      );
    },
    ...(mode === "webhook" ? { forge } : { connections: loopback.connections }),
    close: loopback.close,
  };

  app.post("/callback/ws/endpoint", async (c) => {
    if ((await c.req.json()).AppSecret !== APP.appSecret)
      return c.json({ code: 1000040345, msg: "app_id or app_secret is invalid" });
    const URL = `${loopback.url.replace("http", "ws")}/ws/v2?device_id=1&service_id=7`;
    return c.json({ code: 0, msg: "", data: { URL, ClientConfig: CLIENT_CONFIG } });
  });
  app.route("/", createFeishuApi(self));
  return self;
}
