import { expect, onTestFinished, test, vi } from "vitest";
import { openLoneAdapter } from "../shared/lone-adapter.fixture.ts";
import { dingtalk } from "./index.ts";
import { startDingTalk } from "./stand-in.fixture.ts";

const BY_SESSION = "/robot/sendBySession";
const said = { from: "1001", text: "你好" };

async function start() {
  const platform = await startDingTalk();
  onTestFinished(platform.close);
  const lone = await openLoneAdapter(dingtalk, platform.settings);
  const { ended } = await lone.connect();
  const hear = async (deliver: () => Promise<boolean>) => (await Promise.all([lone.next(), deliver()]))[0];
  return {
    ...lone,
    platform,
    ended,
    hear,
    answer: { id: "a".repeat(32), text: "## 船期\n\n周一", signal: lone.signal },
  };
}

test.for([undefined, "77"])(
  "an answer in group %s arrives when its session webhook has lapsed early",
  async (group) => {
    const { platform, adapter, hear, answer } = await start();
    const { chat } = await hear(platform.message({ ...said, group }));
    await adapter.send(chat, answer);
    expect(platform.calls.at(-1)).toBe(BY_SESSION);
    platform.faults.sessionLapsed = true;
    await adapter.send(chat, answer);
    const shown = { to: group ?? "1001", text: answer.text };
    expect(platform.shown).toEqual([shown, shown]);
  },
);

test("a session webhook that is past its time is not tried, and a revoked token is replaced", async () => {
  const { platform, adapter, hear, answer } = await start();
  const { chat } = await hear(platform.messageWith(said, { sessionWebhookExpiredTime: Date.now() - 1 }));
  await adapter.send(chat, answer);
  platform.tokens.clear();
  await adapter.send(chat, answer);
  expect(platform.shown).toHaveLength(2);
  expect(platform.calls).not.toContain(BY_SESSION);
});

test("a message that DingTalk holds back with status 200 does not count as sent", async () => {
  const { platform, adapter, answer, signal } = await start();
  platform.faults.flowControlled = true;
  const chat = await adapter.directChat!("1002", signal);
  await expect(adapter.send(chat, answer)).rejects.toMatchObject({ code: "rate_limited" });
});

test.for(["cardUndelivered", "cardLapsed"] as const)("a draft does not take the answer after %s", async (fault) => {
  const { platform, adapter, hear, signal } = await start();
  const { chat } = await hear(platform.message(said));
  platform.faults[fault] = true;
  await expect(adapter.draft!(chat)!.finish!("周一", signal)).rejects.toThrow(/DingTalk/);
});

test("a person from outside the organisation is answered through the session webhook alone", async () => {
  const { platform, adapter, hear, answer } = await start();
  const { chat, sender } = await hear(platform.messageWith(said, { senderStaffId: undefined }));
  expect([sender.id, adapter.draft!(chat)]).toEqual(["$:LWCP_v1:$1001", undefined]);
  await adapter.send(chat, answer);
  platform.faults.sessionLapsed = true;
  await expect(adapter.send(chat, answer)).rejects.toMatchObject({ code: "rejected" });
  expect(platform.shown).toHaveLength(1);
});

test("a voice message is its words, and a quoted picture is a file", async () => {
  const { platform, hear } = await start();
  const voice = { msgtype: "audio", text: undefined, content: { downloadCode: "d1", recognition: "几点开船" } };
  expect(await hear(platform.messageWith(said, voice))).toMatchObject({ text: "几点开船", files: [] });
  const richText = [
    { msgType: "text", content: "看这个" },
    { msgType: "picture", downloadCode: "d2" },
  ];
  const reply = { text: { content: " 这是什么", repliedMsg: { msgType: "richText", content: { richText } } } };
  expect(await hear(platform.messageWith(said, reply))).toMatchObject({
    text: "这是什么",
    quote: "看这个",
    files: [{ name: "image.png", reference: "d2" }],
  });
});

test("a message that could not be stored is not acknowledged, pings are, and a disconnect ends the stream", async () => {
  const { platform, store, warnings, ended } = await start();
  store.failures = 1;
  const acknowledged = platform.message(said)();
  await vi.waitFor(() => expect(warnings.join()).toContain("The disk is full."));
  expect(await platform.frame("SYSTEM", "ping", { opaque: "1" })()).toBe(true);
  await platform.frame("SYSTEM", "disconnect", { reason: "connection is expired" })();
  expect([await acknowledged, await ended]).toEqual([false, undefined]);
});
