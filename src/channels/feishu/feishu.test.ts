import { expect, onTestFinished, test, vi } from "vitest";
import { openLoneAdapter } from "../shared/lone-adapter.fixture.ts";
import { feishu } from "./index.ts";
import { eventOf, signedRequest, startFeishu } from "./stand-in.fixture.ts";

const id = "a".repeat(32);
const said = { from: "1001", text: "你好" };
const direct = { id: "oc_direct_1001", isGroup: false };

async function open(mode: "webhook" | "long connection") {
  const platform = await startFeishu(mode);
  onTestFinished(platform.close);
  return { ...(await openLoneAdapter(feishu, platform.settings)), platform };
}

async function start() {
  const lone = await open("long connection");
  const { ended } = await lone.connect();
  const hear = async (deliver: () => Promise<boolean>) => (await Promise.all([lone.next(), deliver()]))[0];
  return { ...lone, ended, hear };
}

test("a webhook needs both of its settings", () => {
  const problems = feishu.settings!({ appId: "a", appSecret: "b", encryptKey: "c" }, []);
  expect(problems.map(({ path }) => path)).toEqual([["verificationToken"]]);
});

test("the test of the address needs the token but no signature, and an event may be dated as Go prints it", async () => {
  const { adapter, platform, signal } = await open("webhook");
  const post = (request: { headers?: Record<string, string>; body: string }) =>
    adapter.webhook!({ headers: new Headers(request.headers), body: Buffer.from(request.body), signal });
  const challenge = (token: unknown) => signedRequest({ type: "url_verification", challenge: "芝麻", token }).body;
  expect(await post({ body: challenge(platform.settings.verificationToken) })).toEqual({ challenge: "芝麻" });
  await expect(post({ body: challenge("wrong") })).rejects.toMatchObject({ code: "unauthorized" });

  const dated = (at: number) =>
    `${new Date(at + 8 * 3_600_000).toISOString().replace("T", " ").replace("Z", "456")} +0800 CST m=+1.5`;
  const event = eventOf("constructor", {});
  expect(await post(signedRequest(event, { timestamp: dated(Date.now()) }))).toEqual({});
  const stale = signedRequest(event, { timestamp: dated(Date.now() - 3_600_000) });
  await expect(post(stale)).rejects.toMatchObject({ code: "unauthorized" });
});

test("rich text keeps its title, links, code, pictures and other people's names", async () => {
  const { platform, hear } = await start();
  const content = [
    [
      { tag: "at", user_id: "@_user_1" },
      { tag: "text", text: "问 " },
      { tag: "at", user_id: "@_user_2" },
    ],
    [
      { tag: "a", text: "船期", href: "https://port.test" },
      { tag: "img", image_key: "k" },
    ],
    [{ tag: "code_block", language: "SQL", text: "select 1" }],
  ];
  const mentions = [
    { key: "@_user_1", id: { open_id: "ou_bot" }, name: "Desk" },
    { key: "@_user_2", id: { open_id: "ou_2" }, name: "张三" },
  ];
  const fields = { message_type: "post", content: JSON.stringify({ title: "周报", content }), mentions };
  expect(await hear(platform.messageWith({ ...said, group: "77" }, fields))).toMatchObject({
    text: "周报\n问 @张三\n[船期](https://port.test)\n```SQL\nselect 1\n```",
    isForBot: true,
    files: [{ reference: { key: "k", type: "image" } }],
  });
  const toAnother = platform.messageWith({ ...said, group: "77" }, { mentions: mentions.slice(1) });
  expect((await hear(toAnother)).isForBot).toBe(false);
});

test("a quoted card is read after the acknowledgement, with or without the permission to read names", async () => {
  const { platform, adapter, hear, signal } = await start();
  const card = {
    config: { summary: { content: "周" } },
    body: { elements: [{ tag: "markdown", content: "周一开船" }] },
  };
  platform.messages.set("om_card", { chatId: "77", type: "interactive", content: JSON.stringify(card) });
  const quoteAs = async (from: string) =>
    adapter.complete!(
      await hear(platform.messageWith({ from, text: "几点", group: "77" }, { parent_id: "om_card" })),
      signal,
    );
  expect(await quoteAs("1001")).toMatchObject({ quote: "周一开船", sender: { name: "Person1001" } });
  platform.faults.namesForbidden = true;
  expect(await quoteAs("1002")).toMatchObject({ quote: "周一开船", sender: { name: undefined } });
});

test("a thread is answered in the thread, or in its group once its first message is recalled", async () => {
  const { platform, adapter, hear, signal } = await start();
  const thread = { thread_id: "omt_1", root_id: "om_root_77", parent_id: "om_root_77" };
  const { chat, reference } = await hear(platform.messageWith({ ...said, group: "77" }, thread));
  expect([chat.threadId, reference]).toEqual(["omt_1", {}]);
  await adapter.send(chat, { id, text: "一", signal });
  platform.faults.rootRecalled = true;
  await adapter.send(chat, { id: "b".repeat(32), text: "二", signal });
  expect(platform.posts.map(({ shown, isInThread }) => [shown?.to, isInThread])).toEqual([
    ["77", true],
    ["77", false],
  ]);
});

test("a message that is sent again is shown once, also with a new token", async () => {
  const { platform, adapter, signal } = await open("webhook");
  await adapter.send(direct, { id, text: "周一", signal });
  platform.tokens.clear();
  await adapter.send(direct, { id, text: "周一", signal });
  expect([platform.shown, platform.tokens.size]).toEqual([[{ to: "1001", text: "周一" }], 1]);
});

test("text that escaping makes too large for a card is sent as plain text", async () => {
  const { platform, adapter, signal } = await open("webhook");
  const text = '"'.repeat(adapter.format.maxLength);
  await adapter.send(direct, { id, text, signal });
  expect(platform.posts).toMatchObject([{ type: "text", shown: { text } }]);
});

test("a draft whose stream has lapsed refuses the answer, and is recalled", async () => {
  const { platform, adapter, signal } = await open("webhook");
  const draft = adapter.draft!(direct)!;
  await draft.update("周", signal);
  platform.faults.streamLapsed = true;
  await expect(draft.finish!("周一", signal)).rejects.toThrow("300309");
  await draft.discard!(signal);
  expect(platform.posts).toMatchObject([{ isDeleted: true }]);
});

test("a file that the app may not send is given up, so that the chat goes on", async () => {
  const { platform, adapter, signal } = await open("webhook");
  platform.faults.filesForbidden = true;
  const sent = adapter.sendFile!(direct, {
    id,
    name: "a.txt",
    mediaType: "text/plain",
    data: Buffer.from("a"),
    signal,
  });
  await expect(sent).rejects.toMatchObject({ code: "rejected", message: expect.stringContaining("permissions") });
});

test("a rate limit gives Feishu's own wait", async () => {
  const { platform, adapter, signal } = await open("webhook");
  platform.onSend = async () => "limit";
  const sent = adapter.send(direct, { id, text: "周一", signal });
  await expect(sent).rejects.toMatchObject({ code: "rate_limited", retryAfterMs: 1000 });
});

test("the long connection reports a message that could not be stored, and ends when it is cut", async () => {
  const { platform, store, ended } = await start();
  store.failures = 1;
  const deliver = platform.message(said);
  expect([await deliver(), await deliver()]).toEqual([false, true]);
  platform.connections!.drop();
  expect(await ended).toBeUndefined();
});

test("an appId that the SDK would silently refuse is an error", async () => {
  const { platform } = await open("webhook");
  const { connect } = await openLoneAdapter(feishu, {
    appId: "desk",
    appSecret: "s",
    baseURL: platform.settings.baseURL,
  });
  await expect(connect()).rejects.toMatchObject({ code: "unauthorized", message: expect.stringContaining("cli_") });
});

test("without the SDK a webhook works, and the long connection says what to install", async () => {
  vi.doMock("@larksuiteoapi/node-sdk", () => {
    throw new Error("Cannot find package");
  });
  onTestFinished(() => vi.doUnmock("@larksuiteoapi/node-sdk"));
  const { adapter, platform, signal } = await open("webhook");
  expect(await adapter.check(signal)).toBe("Desk");
  const opened = openLoneAdapter(feishu, { ...platform.settings, encryptKey: undefined, verificationToken: undefined });
  await expect(opened).rejects.toThrow("npm install @larksuiteoapi/node-sdk");
});
