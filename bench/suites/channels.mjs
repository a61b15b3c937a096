// Many chats write at once to a Telegram webhook on SQLite, while its server is killed and started again.
// Each writes again when it is answered. The stand-in delivers a message until it is acknowledged, as the platform
// does. A delivery that a kill cut off counts too, with the time that it had waited. CHATS=50 makes a short run.
import { fork } from "node:child_process";
import { EventEmitter, once, setMaxListeners } from "node:events";
import { Agent, createServer, request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createReActAgent } from "belay-harness";
import { percentile, scratchFolder } from "../kit/index.mjs";

const CHATS = Number(process.env.CHATS ?? 500);
const MESSAGES_PER_CHAT = 2;
const PLATFORM_WAITS_MS = 3000;
const REDELIVER_MS = 100;
const GIVE_UP_MS = 240_000;

const agent = new Agent({ keepAlive: true, maxFreeSockets: CHATS });
const chats = Array.from({ length: CHATS }, (_, index) => 1001 + index);
const textsOf = (chat) => Array.from({ length: MESSAGES_PER_CHAT }, (_, index) => `chat${chat}message${index}`);

/** Telegram's API, which keeps the text of each message that is sent. */
async function startPlatform(onSent) {
  const server = createServer(async (call, response) => {
    const args = await json(call).catch(() => undefined);
    if (args && call.url.endsWith("/sendMessage")) onSent(args.text);
    response.end(JSON.stringify({ ok: true, result: { id: 42, username: "desk_bot" } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

async function startServer(store, platformUrl) {
  const child = fork(new URL("../kit/channel-server.mjs", import.meta.url), [store, platformUrl], { execArgv: [] });
  const exited = once(child, "exit");
  const [{ url }] = await once(child, "message");
  return { url, kill: () => child.kill("SIGKILL") && exited };
}

async function deliver({ url }, chat, index, text) {
  const message = { message_id: index, chat: { id: chat, type: "private" }, from: { id: chat }, text };
  const headers = { "x-telegram-bot-api-secret-token": "secret" };
  const startedAt = performance.now();
  // `fetch` would cost this process more CPU than the request costs the server.
  const sending = request(`${url}/v1/channels/desk`, { method: "POST", headers, agent });
  sending.on("error", () => {}).end(JSON.stringify({ update_id: chat * MESSAGES_PER_CHAT + index, message }));
  const [response] = await once(sending, "response").catch(() => []);
  response?.resume();
  return { isAcknowledged: response?.statusCode === 200, ms: performance.now() - startedAt };
}

/** What the people of all chats said, as their sessions have it. */
async function storedTexts(store) {
  const reader = await createReActAgent({ model: "fake:fake", store, worker: false });
  const texts = [];
  for (const userId of chats.map((chat) => `desk:${chat}`)) {
    for (const { sessionId } of await reader.sessions({ userId })) {
      const messages = await reader.session({ userId, sessionId }).transcript();
      texts.push(...messages.flatMap(({ role, content }) => (role === "user" ? content : [])));
    }
  }
  await reader.close();
  return texts;
}

export default async function () {
  const store = join(scratchFolder(), "belay.db");
  const all = chats.flatMap(textsOf);
  const [ackTimes, cutOffTimes, sent] = [[], [], []];
  const progress = new EventEmitter().setMaxListeners(0);
  const signal = AbortSignal.timeout(GIVE_UP_MS);
  setMaxListeners(0, signal);
  const answered = () => new Set(sent).size;
  const platform = await startPlatform((text) => {
    sent.push(text);
    progress.emit(text);
    progress.emit("change");
  });
  let server = await startServer(store, platform.url);
  let isUp = true;

  async function until(count, share) {
    while (count() < share * all.length && !signal.aborted) await once(progress, "change", { signal }).catch(() => {});
  }

  async function converse(chat) {
    for (const [index, text] of textsOf(chat).entries()) {
      while (!signal.aborted) {
        const attempt = isUp ? await deliver(server, chat, index, text) : undefined;
        if (attempt) (attempt.isAcknowledged ? ackTimes : cutOffTimes).push(attempt.ms);
        if (attempt?.isAcknowledged) break;
        await sleep(REDELIVER_MS);
      }
      progress.emit("change");
      if (!sent.includes(text)) await once(progress, text, { signal }).catch(() => {});
    }
  }

  const conversing = Promise.all(chats.map(converse));
  const acknowledged = () => ackTimes.length;
  const kills = [
    [acknowledged, 0.25],
    [acknowledged, 0.5],
    [answered, 0.2],
    [answered, 0.5],
    [answered, 0.8],
  ];
  for (const [count, share] of kills) {
    await until(count, share);
    isUp = false;
    await server.kill();
    server = await startServer(store, platform.url);
    isUp = true;
  }
  await Promise.all([conversing, until(answered, 1)]);
  await server.kill();
  platform.close();

  const texts = await storedTexts(store);
  const stored = new Set(texts);
  const unanswered = chats.filter((chat) => textsOf(chat).some((text) => !sent.includes(text)));
  // A wait that was cut off would have been longer, so it may raise the figure but must not lower it.
  const p99 = Math.max(percentile(ackTimes, 0.99), percentile([...ackTimes, ...cutOffTimes], 0.99));
  const run = `${CHATS} chats, ${kills.length} kills`;
  return [
    { name: `Messages lost, ${run}`, value: all.length - stored.size, atMost: 0, detail: `of ${all.length}` },
    { name: "Turns doubled", value: texts.length - stored.size, atMost: 0 },
    { name: "Chats with a message unanswered", value: unanswered.length, atMost: 0 },
    { name: "Replies doubled", value: sent.length - answered(), detail: "those that were being sent at a kill" },
    {
      name: "Acknowledgement, 99th percentile",
      value: p99 / PLATFORM_WAITS_MS,
      unit: "× the platforms' 3 s",
      atMost: 0.333,
      detail: `${Math.round(p99)} ms; the median is ${Math.round(percentile(ackTimes, 0.5))} ms`,
    },
  ];
}
