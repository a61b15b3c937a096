// WeCom's smart robot on loopback: one socket for both directions, and encrypted downloads.
import { createCipheriv, createHash, randomBytes, randomUUID } from "node:crypto";
import type { WebSocket } from "ws";
import { startLoopback, trySend } from "../shared/loopback.fixture.ts";
import type { Deliver, Said, Shown, StandIn } from "../stand-in.fixture.ts";

const BOT = { botId: "aib-desk", secret: "wecom-bot-secret" };
export const MAX_LENGTH = 20_480;

export interface WeComStandIn extends StandIn {
  /** The body of each update of a card. */
  cardUpdates: object[];
  faults: { streamLapsed?: boolean; cardLimited?: boolean };
  /** Sends a frame as it is. */
  raw(frame: string): Promise<void>;
}

interface Receipt {
  errcode: number;
  errmsg?: string;
  body?: object;
}

interface Outgoing {
  chatid: string;
  msgtype: string;
  markdown?: { content: string };
  template_card?: { task_id: string; button_list: { text: string; key: string }[] };
  image?: { media_id: string };
  file?: { media_id: string };
}

const OK = { errcode: 0, errmsg: "ok" };
const TOO_LONG = { errcode: 45002, errmsg: "content size out of limit" };
const TROUBLES = {
  fail: { errcode: -1, errmsg: "system busy" },
  limit: { errcode: 846607, errmsg: "aibot send msg frequency limit exceeded" },
};

function encrypt(data: Buffer, key: Buffer): Buffer {
  const padding = 32 - (data.length % 32);
  const cipher = createCipheriv("aes-256-cbc", key, key.subarray(0, 16)).setAutoPadding(false);
  return Buffer.concat([cipher.update(Buffer.concat([data, Buffer.alloc(padding, padding)])), cipher.final()]);
}

export async function startWeCom(): Promise<WeComStandIn> {
  const downloads = new Map<string, { name: string; data: Buffer }>();
  const uploads = new Map<string, { name: string; md5: string; chunks: Buffer[] }>();
  /** The chat of each message's callback. */
  const chats = new Map<string, string>();
  const taskIds = new Map<string, Shown>();
  const groups = new Set<string>();
  let subscriber: WebSocket | undefined;

  async function show(add: () => void): Promise<Receipt> {
    const trouble = await trySend(self, add);
    return trouble ? TROUBLES[trouble] : OK;
  }

  async function sendMessage({ chatid: to, markdown, template_card: card, image, file }: Outgoing): Promise<Receipt> {
    if (markdown) {
      if (Buffer.byteLength(markdown.content) > MAX_LENGTH) return TOO_LONG;
      return show(() => self.shown.push({ to, text: markdown.content }));
    }
    if (card) {
      if (self.faults.cardLimited) return TROUBLES.limit;
      if (taskIds.has(card.task_id) || card.button_list.length > 6)
        return { errcode: 42014, errmsg: "taskid has existed" };
      // People see a card as the buttons of the message above it.
      const above = self.shown.findLast((each) => each.to === to)!;
      above.buttons = card.button_list.map(({ text, key }) => ({ label: text, value: key }));
      taskIds.set(card.task_id, above);
      return OK;
    }
    const { name, chunks } = uploads.get((image ?? file)!.media_id)!;
    return show(() => self.shown.push({ to, text: "", file: { name, data: Buffer.concat(chunks) } }));
  }

  async function stream(
    requestId: string,
    { content, finish }: { content: string; finish: boolean },
  ): Promise<Receipt> {
    const to = chats.get(requestId);
    if (!to) return { errcode: 846605, errmsg: "invalid req_id" };
    if (self.faults.streamLapsed) return { errcode: 846608, errmsg: "stream message update expired" };
    if (Buffer.byteLength(content) > MAX_LENGTH) return TOO_LONG;
    if (!finish) self.drafts.push(content);
    // A stream that was closed with only an ellipsis is no message.
    return finish && content !== "…" ? show(() => self.shown.push({ to, text: content })) : OK;
  }

  function subscribe(socket: WebSocket, { bot_id, secret }: { bot_id: string; secret: string }): Receipt {
    if (bot_id !== BOT.botId || secret !== BOT.secret) return { errcode: 853000, errmsg: "invalid bot_id or secret" };
    const body = { msgid: randomUUID(), msgtype: "event", event: { eventtype: "disconnected_event" } };
    subscriber?.send(JSON.stringify({ cmd: "aibot_event_callback", headers: { req_id: randomUUID() }, body }));
    subscriber?.close();
    subscriber = socket;
    return OK;
  }

  async function answer(socket: WebSocket, text: string): Promise<void> {
    const { cmd, headers, body } = JSON.parse(text);
    const commands: Record<string, () => Receipt | Promise<Receipt>> = {
      ping: () => OK,
      aibot_subscribe: () => subscribe(socket, body),
      aibot_send_msg: () => sendMessage(body),
      aibot_respond_msg: () => stream(headers.req_id, body.stream),
      aibot_respond_update_msg() {
        self.cardUpdates.push(body);
        return OK;
      },
      aibot_upload_media_init() {
        const id = randomUUID();
        uploads.set(id, { name: body.filename, md5: body.md5, chunks: [] });
        return { ...OK, body: { upload_id: id } };
      },
      aibot_upload_media_chunk() {
        const chunk = Buffer.from(body.base64_data, "base64");
        uploads.get(body.upload_id)!.chunks[body.chunk_index] = chunk;
        return chunk.length > 512 * 1024 ? { errcode: 40006, errmsg: "invalid size" } : OK;
      },
      aibot_upload_media_finish() {
        const { md5, chunks } = uploads.get(body.upload_id)!;
        const isWhole = createHash("md5").update(Buffer.concat(chunks)).digest("hex") === md5;
        return isWhole ? { ...OK, body: { media_id: body.upload_id } } : { errcode: 40058, errmsg: "invalid md5" };
      },
    };
    const mayCall = socket === subscriber || cmd === "aibot_subscribe";
    const receipt = mayCall ? await commands[cmd]!() : { errcode: 846609, errmsg: "aibot websocket not subscribed" };
    socket.send(JSON.stringify({ headers, ...receipt }));
    if (cmd === "aibot_subscribe" && !receipt.errcode) loopback.accept(socket);
  }

  const loopback = await startLoopback(
    (request) => {
      const { name, data } = downloads.get(request.url)!;
      return new Response(data, {
        headers: { "content-disposition": `attachment; filename="${encodeURIComponent(name)}"` },
      });
    },
    (socket) => socket.on("message", (data) => answer(socket, data.toString())),
  );

  function contentOf({ text, quote, file, group }: Said): object {
    const words = { msgtype: "text", text: { content: group ? `@小助手 ${text}` : text } };
    if (!file) return { ...words, ...(quote && { quote: { msgtype: "text", text: { content: quote } } }) };
    const key = randomBytes(32);
    const media = { url: `${loopback.url}/files/${randomUUID()}`, aeskey: key.toString("base64").replace(/=$/, "") };
    downloads.set(media.url, { name: file.name, data: encrypt(file.data, key) });
    if (file.name.endsWith(".png")) {
      return { msgtype: "mixed", mixed: { msg_item: [words, { msgtype: "image", image: media }] } };
    }
    // A file has no caption, so words about it quote it.
    const content = { msgtype: "file", file: media };
    return text ? { ...words, quote: content } : content;
  }

  function callback(cmd: string, from: string, group: string | undefined, content: object): Deliver {
    const place = group ? { chattype: "group", chatid: group } : { chattype: "single" };
    const body = { msgid: randomUUID(), aibotid: BOT.botId, from: { userid: from }, ...place, ...content };
    return async () => {
      const requestId = randomUUID();
      if (cmd === "aibot_msg_callback") chats.set(requestId, group ?? from);
      await self.raw(JSON.stringify({ cmd, headers: { req_id: requestId }, body }));
      return true;
    };
  }

  const settings = { kind: "wecom", ...BOT, baseURL: loopback.url.replace("http", "ws") };
  const self: WeComStandIn = {
    settings,
    refusedSettings: { ...settings, secret: "wrong-bot-secret" },
    shown: [],
    drafts: [],
    cardUpdates: [],
    faults: {},
    raw: async (frame) => (await loopback.socket())?.send(frame),
    message(said) {
      // WeCom delivers neither the bot's own messages nor those of a group that do not mention it.
      if (said.bot || said.mentionsBot === false) return async () => true;
      if (said.group) groups.add(said.group);
      return callback("aibot_msg_callback", said.from, said.group, contentOf(said));
    },
    unknownEvent: () =>
      callback("aibot_event_callback", "1001", undefined, { msgtype: "event", event: { eventtype: "enter_chat" } }),
    press(from, message, button) {
      const [taskId] = [...taskIds].find(([, shown]) => shown === message)!;
      const press = { card_type: "button_interaction", event_key: button.value, task_id: taskId };
      const event = { eventtype: "template_card_event", template_card_event: press };
      const group = groups.has(message.to) ? message.to : undefined;
      return callback("aibot_event_callback", from, group, { msgtype: "event", event });
    },
    connections: loopback.connections,
    close: loopback.close,
  };
  return self;
}
