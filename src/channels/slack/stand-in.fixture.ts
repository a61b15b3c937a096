// Slack's Web API, Events API and Socket Mode, on loopback.
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { WebSocketServer } from "ws";
import { postEvent, serve, show } from "../shared/webhook-stand-in.fixture.ts";
import type { Said, Shown, StandIn } from "../stand-in.fixture.ts";

const BOT_TOKEN = "xoxb-right-token";
const APP_TOKEN = "xapp-right-token";
const SECRET = "slack-signing-secret";
/** The thread in which a `Said` of a group is. */
const THREAD = "1700000000.000001";

const ok = (fields = {}) => Response.json({ ok: true, ...fields });
const refuse = (error: string) => Response.json({ ok: false, error });
const escapeText = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const channelOf = (to: string, isGroup: boolean) => (isGroup ? to : `D${to}`);

export async function startSlack(mode: "webhook" | "socket" = "webhook") {
  const files = new Map<string, { name: string; data: Buffer }>();
  const calls: { method: string; args: Record<string, string> }[] = [];
  /** Answers that take the place of a method's own. */
  const overrides: Record<string, object> = {};
  const places = new WeakMap<Shown, { channel: string; thread_ts?: string }>();
  const openDrafts = new Set<string>();
  let count = 100_000;
  const newTs = () => `${Math.floor(Date.now() / 1000)}.${++count}`;

  function showIn(channel: string, thread_ts: string | undefined, content: Omit<Shown, "to">, success: Response) {
    const message = { to: channel.replace(/^D/, ""), ...content };
    places.set(message, { channel, thread_ts });
    return show(standIn, message, success);
  }

  async function write({ channel, thread_ts, text, blocks, ts = newTs() }: Record<string, string>) {
    const [section, actions] = JSON.parse(blocks ?? "[]");
    if (text.length > 4000) return refuse("msg_too_long");
    if (section?.text.text.length > 3000) return refuse("invalid_blocks");
    // The adapter ends a draft with an ellipsis.
    if (text.endsWith(" …")) {
      standIn.drafts.push(text.slice(0, -2));
      openDrafts.add(ts);
      return ok({ ts });
    }
    openDrafts.delete(ts);
    const buttons = actions?.elements.map(({ text, value }) => ({ label: text.text, value }));
    return showIn(channel, thread_ts, { text, ...(buttons && { buttons }) }, ok({ ts }));
  }

  const methods: Record<string, (args: Record<string, string>) => Response | Promise<Response>> = {
    "auth.test": () => ok({ user_id: "UBOT", bot_id: "BBOT", user: "desk" }),
    "apps.connections.open": () => ok({ url: `${api.url.replace("http", "ws")}/link?ticket=${randomUUID()}` }),
    "users.info": ({ user }) => ok({ user: { name: user, real_name: `Person ${user}` } }),
    "conversations.open": ({ users }) => ok({ channel: { id: `D${users}` } }),
    "conversations.replies": ({ ts }) => ok({ messages: [{ ts, text: "<@UBOT> hello", reply_users: ["UBOT"] }] }),
    "chat.postMessage": write,
    "chat.update": write,
    "chat.delete": ({ ts }) => (openDrafts.delete(ts) ? ok() : refuse("message_not_found")),
    "files.info": ({ file }) => ok({ file: { id: file, url_private: `${api.url}/files/${file}` } }),
    "files.getUploadURLExternal"({ filename }) {
      const id = `F${++count}`;
      files.set(id, { name: filename, data: Buffer.alloc(0) });
      return ok({ file_id: id, upload_url: `${api.url}/upload/${id}` });
    },
    "files.completeUploadExternal": (args) =>
      showIn(args.channel_id, args.thread_ts, { text: "", file: files.get(JSON.parse(args.files)[0].id) }, ok()),
  };

  async function answer(request: Request): Promise<Response> {
    const [, method = "", id = ""] = new URL(request.url).pathname.split("/");
    if (method === "upload") {
      files.get(id)!.data = Buffer.from(await request.arrayBuffer());
      return new Response("OK");
    }
    const token = method.startsWith("apps.") ? APP_TOKEN : BOT_TOKEN;
    const isAllowed = request.headers.get("authorization") === `Bearer ${token}`;
    if (method === "files")
      return isAllowed ? new Response(files.get(id)?.data) : Response.redirect(`${api.url}/signin`);
    if (!isAllowed) return refuse("invalid_auth");
    const args = Object.fromEntries(await request.formData()) as Record<string, string>;
    calls.push({ method, args });
    return overrides[method] ? Response.json(overrides[method]) : (methods[method]?.(args) ?? refuse("unknown_method"));
  }
  const api = await serve(answer);

  const sockets = new WebSocketServer({ server: api.server });
  sockets.on("connection", (socket) => socket.send(JSON.stringify({ type: "hello", num_connections: 1 })));
  const openSockets = () => [...sockets.clients].filter((socket) => socket.readyState === socket.OPEN);

  async function push(type: string, payload: object): Promise<boolean> {
    const [socket] = openSockets().length ? openSockets().slice(-1) : await once(sockets, "connection");
    const envelope_id = randomUUID();
    return new Promise((resolve) => {
      const finish = (isAcknowledged: boolean) => {
        socket.off("message", onMessage).off("close", onClose);
        resolve(isAcknowledged);
      };
      const onMessage = (data: Buffer) => JSON.parse(String(data)).envelope_id === envelope_id && finish(true);
      const onClose = () => finish(false);
      socket.setMaxListeners(0).on("message", onMessage).on("close", onClose);
      socket.send(JSON.stringify({ type, envelope_id, payload }));
    });
  }

  function post(payload: { type: string }, { secret = SECRET, at = Date.now() } = {}) {
    const asForm = payload.type === "block_actions";
    const json = JSON.stringify(payload, null, 1);
    const body = asForm ? String(new URLSearchParams({ payload: json })) : json;
    const time = String(Math.floor(at / 1000));
    const signature = createHmac("sha256", secret).update(`v0:${time}:${body}`).digest("hex");
    return postEvent(standIn, body, {
      ...(asForm && { "content-type": "application/x-www-form-urlencoded" }),
      ...(secret && { "x-slack-request-timestamp": time, "x-slack-signature": `v0=${signature}` }),
    });
  }

  async function deliver(payload: { type: string }): Promise<boolean> {
    if (mode === "webhook") return (await post(payload)) === 200;
    return push(payload.type === "block_actions" ? "interactive" : "events_api", payload);
  }

  const callback = (event: object) => ({
    type: "event_callback",
    authorizations: [{ user_id: "UBOT", is_bot: true }],
    event,
  });

  function event({ from, text, group, mentionsBot = true, bot, quote, file }: Said) {
    const id = `F${++count}`;
    if (file) files.set(id, file);
    const shared = file && { id, name: file.name, size: file.data.length, url_private: `${api.url}/files/${id}` };
    return {
      type: "message",
      ts: newTs(),
      user: bot === "self" ? "UBOT" : from,
      channel: channelOf(group ?? from, Boolean(group)),
      text: (group && mentionsBot ? "<@UBOT> " : "") + escapeText(text),
      ...(group && { thread_ts: THREAD }),
      ...(bot && { bot_id: bot === "self" ? "BBOT" : "BOTHER" }),
      ...(quote && { attachments: [{ is_share: true, text: escapeText(quote) }] }),
      ...(shared && { subtype: "file_share", files: [shared] }),
    };
  }

  const credentials = mode === "webhook" ? { signingSecret: SECRET } : { appToken: APP_TOKEN };
  const settings = { kind: "slack", botToken: BOT_TOKEN, baseURL: api.url, ...credentials };
  const standIn: StandIn = {
    settings,
    refusedSettings: { ...settings, [mode === "webhook" ? "botToken" : "appToken"]: "xoxb-wrong-token" },
    shown: [],
    drafts: [],
    message(said) {
      const message = event(said);
      const isMention = message.text.startsWith("<@UBOT>");
      const events = isMention ? [message, { ...message, type: "app_mention" }] : [message];
      return async () => (await Promise.all(events.map((each) => deliver(callback(each))))).every(Boolean);
    },
    unknownEvent: () => () => deliver(callback({ type: "reaction_added", user: "1001", reaction: "ship" })),
    press(from, message, { value }) {
      const { channel, thread_ts } = places.get(message)!;
      const payload = {
        type: "block_actions",
        user: { id: from },
        channel: { id: channel },
        message: { ts: newTs(), thread_ts },
        actions: [{ type: "button", action_id: value, value, action_ts: newTs() }],
      };
      return () => deliver(payload);
    },
    async close() {
      for (const socket of sockets.clients) socket.terminate();
      await api.close();
    },
  };
  if (mode === "webhook") {
    const forgeries = [{ secret: "wrong" }, { secret: "" }, { at: Date.now() - 3_600_000 }];
    standIn.forge = (said) => Promise.all(forgeries.map((how) => post(callback(event(said)), how)));
  } else {
    const drop = () => openSockets().map((socket) => socket.terminate());
    standIn.connections = { count: () => openSockets().length, drop };
  }
  const sendEvent = (event: object) => deliver(callback(event));
  return Object.assign(standIn, { event, sendEvent, calls, overrides, openDrafts, openSockets });
}
