// Telegram's Bot API on loopback, with a webhook or with polling.
import { EventEmitter, once } from "node:events";
import { postEvent, serve } from "../shared/webhook-stand-in.fixture.ts";
import type { Said, Shown, StandIn } from "../stand-in.fixture.ts";

const TOKEN = "42:right-token";
const SECRET = "telegram-secret";
const ME = { id: 42, is_bot: true, first_name: "Desk", username: "desk_bot" };

const ok = (result: unknown = true) => Response.json({ ok: true, result });
const refuse = (status: number, description: string, rest = {}) =>
  Response.json({ ok: false, error_code: status, description, ...rest }, { status });

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
/** Telegram's limit counts the text that people see. */
const withoutHtml = (html: string) => html.replace(/<[^>]*>/g, "").replace(/&\w+;/g, (entity) => ENTITIES[entity]);

/** A group's id is negative, and a direct chat has its person's id. */
const chatOf = (id: number) => ({ id, type: id < 0 ? "supergroup" : "private" });

export async function startTelegram(mode: "webhook" | "polling" = "webhook") {
  const files = new Map<string, Buffer>();
  const chatIds = new WeakMap<Shown, number>();
  const calls: { method: string; args: Record<string, unknown> }[] = [];
  /** The updates that no poll has confirmed. */
  const waiting = new Map<{ update_id: number }, ((isConfirmed: boolean) => void)[]>();
  const changes = new EventEmitter().setMaxListeners(0);
  let polls = 0;
  let count = 5000;

  async function show(chatId: number, content: Omit<Shown, "to">): Promise<Response> {
    const trouble = await standIn.onSend?.("before");
    if (trouble === "fail") return new Response("Bad Gateway", { status: 502 });
    if (trouble === "limit") return refuse(429, "Too Many Requests: retry after 1", { parameters: { retry_after: 1 } });
    if (blockedBy.has(String(chatId))) return refuse(403, "Forbidden: bot was blocked by the user");
    const message = { to: String(Math.abs(chatId)), ...content };
    chatIds.set(message, chatId);
    standIn.shown.push(message);
    await standIn.onSend?.("after");
    return ok({ message_id: ++count, chat: chatOf(chatId) });
  }

  async function getUpdates({ offset = 0 }, signal: AbortSignal): Promise<Response> {
    for (const [update, listeners] of waiting) {
      if (update.update_id >= offset) continue;
      waiting.delete(update);
      for (const listener of listeners) listener(true);
    }
    polls++;
    const [change] = waiting.size ? [] : await once(changes, "change", { signal }).catch(() => ["drop"]);
    polls--;
    if (change === "drop") return new Response("Bad Gateway", { status: 502 });
    return ok([...waiting.keys()].sort((a, b) => a.update_id - b.update_id));
  }

  const methods = {
    getMe: () => ok(ME),
    getUpdates,
    getFile: ({ file_id }) =>
      files.has(file_id) ? ok({ file_path: file_id }) : refuse(400, "Bad Request: wrong file_id"),
    answerCallbackQuery: () => ok(),
    sendMessageDraft({ chat_id, draft_id, text }) {
      if (chat_id < 0 || !draft_id) return refuse(400, "Bad Request: TEXTDRAFT_PEER_INVALID");
      standIn.drafts.push(withoutHtml(text));
      return ok();
    },
    sendMessage({ chat_id, text, reply_markup }) {
      if (withoutHtml(text).length > 4096) return refuse(400, "Bad Request: message is too long");
      if (/href="https?:\/\/localhost/.test(text)) return refuse(400, "Bad Request: can't parse entities: invalid URL");
      const keys = reply_markup?.inline_keyboard.flat();
      if (keys?.some((key) => Buffer.byteLength(key.callback_data) > 64)) return refuse(400, "BUTTON_DATA_INVALID");
      const buttons = keys?.map((key) => ({ label: key.text, value: key.callback_data }));
      return show(chat_id, { text: withoutHtml(text), ...(buttons && { buttons }) });
    },
    async sendDocument({ chat_id, document }) {
      const file = { name: document.name, data: Buffer.from(await document.arrayBuffer()) };
      return show(Number(chat_id), { text: "", file });
    },
  };

  const api = await serve(async (request) => {
    const [, isFile, token, method] = /^(\/file)?\/bot([^/]*)\/(.*)$/.exec(new URL(request.url).pathname)!;
    if (token !== TOKEN) return refuse(401, "Unauthorized");
    if (isFile) return new Response(files.get(method));
    const isJson = request.headers.get("content-type") === "application/json";
    const args = isJson ? await request.json() : Object.fromEntries(await request.formData());
    calls.push({ method, args });
    return methods[method]?.(args, request.signal) ?? refuse(404, "Not Found");
  });

  const post = (update: object, secret = SECRET) =>
    postEvent(standIn, JSON.stringify(update), secret ? { "x-telegram-bot-api-secret-token": secret } : {});

  function deliver(content: object) {
    const update = { update_id: ++count, ...content };
    if (mode === "webhook") return async () => (await post(update)) === 200;
    return () =>
      new Promise<boolean>((resolve) => {
        waiting.set(update, [...(waiting.get(update) ?? []), resolve]);
        changes.emit("change");
      });
  }

  function messageOf({ from, text, group, mentionsBot = true, bot, quote, file }: Said) {
    const file_id = `file${++count}`;
    if (file) files.set(file_id, file.data);
    const sent = { file_id, file_size: file?.data.length };
    const said = (group && mentionsBot ? "@desk_bot " : "") + text;
    return {
      message_id: ++count,
      chat: chatOf(group ? -Number(group) : Number(from)),
      from: bot === "self" ? ME : { id: Number(from), is_bot: bot === "other", first_name: `Person${from}` },
      ...(file ? { caption: said } : { text: said }),
      ...(file && (file.name.endsWith(".png") ? { photo: [sent] } : { document: { ...sent, file_name: file.name } })),
      ...(quote && { reply_to_message: { message_id: 1, from: { id: 7 }, text: quote } }),
    };
  }

  const blockedBy = new Set<string>();
  const settings = { kind: "telegram", token: TOKEN, baseURL: api.url, ...(mode === "webhook" && { secret: SECRET }) };
  const standIn: StandIn = {
    settings,
    refusedSettings: { ...settings, token: "42:wrong-token" },
    shown: [],
    drafts: [],
    message: (said) => deliver({ message: messageOf(said) }),
    unknownEvent: () => deliver({ poll_answer: { poll_id: "1", option_ids: [0] } }),
    press(from, message, { value }) {
      const shown = { message_id: 1, chat: chatOf(chatIds.get(message)!), from: ME };
      return deliver({
        callback_query: { id: `press${++count}`, from: { id: Number(from) }, message: shown, data: value },
      });
    },
    close: api.close,
  };
  if (mode === "polling") standIn.connections = { count: () => polls, drop: () => changes.emit("change", "drop") };
  else {
    standIn.forge = (said) =>
      Promise.all(["wrong", ""].map((secret) => post({ update_id: ++count, message: messageOf(said) }, secret)));
  }
  return Object.assign(standIn, { calls, blockedBy, deliver, messageOf });
}
