import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { openLoneAdapter } from "../shared/lone-adapter.fixture.ts";
import { wecom } from "./index.ts";
import { startWeCom } from "./stand-in.fixture.ts";

const id = "a".repeat(32);
const direct = { id: "1001", isGroup: false };
const buttons = [
  { label: "同意", value: "r1:yes" },
  { label: "拒绝", value: "r1:no" },
];

async function start() {
  const platform = await startWeCom();
  onTestFinished(platform.close);
  const lone = await openLoneAdapter(wecom, platform.settings);
  const { ended } = await lone.connect();
  const hear = async (deliver: () => Promise<unknown>) => (await Promise.all([lone.next(), deliver()]))[0];
  return { ...lone, platform, ended, hear };
}

test.for([0, 1, 16, 31])("a file of 64 + %i bytes is decrypted, and named by its download", async (extra) => {
  const { platform, adapter, hear, signal } = await start();
  const file = { name: "船期 表.xlsx", data: randomBytes(64 + extra) };
  const { files } = await hear(platform.message({ from: "1001", text: "", file }));
  expect(await adapter.download!(files![0]!.reference, signal)).toEqual(file);
});

test("a large file goes up in chunks, and one over the limit is rejected", async () => {
  const { platform, adapter, signal } = await start();
  const file = { id, name: "log.bin", mediaType: "application/octet-stream", data: randomBytes(1_200_000), signal };
  await adapter.sendFile!(direct, file);
  expect(platform.shown[0]!.file!.data.equals(file.data)).toBe(true);
  const tooLarge = adapter.sendFile!(direct, { ...file, data: new Uint8Array(21 * 1024 * 1024) });
  await expect(tooLarge).rejects.toMatchObject({ code: "rejected", message: expect.stringContaining("20 MB") });
});

test("a lapsed stream refuses the answer, which can still be sent", async () => {
  const { platform, adapter, hear, signal } = await start();
  const { chat } = await hear(platform.message({ from: "1001", text: "你好" }));
  const draft = adapter.draft!(chat)!;
  await draft.update("周", signal);
  platform.faults.streamLapsed = true;
  await expect(draft.finish!("周一", signal)).rejects.toThrow("846608");
  await adapter.send(chat, { id, text: "周一", signal });
  expect([platform.drafts, platform.shown]).toEqual([["周"], [{ to: "1001", text: "周一" }]]);
});

test("buttons that fail are sent again without their text, and a repeated card is no error", async () => {
  const { platform, adapter, signal } = await start();
  const question = { id, text: "付款？", buttons, signal };
  platform.faults.cardLimited = true;
  await expect(adapter.send(direct, question)).rejects.toMatchObject({ code: "rate_limited" });
  platform.faults.cardLimited = false;
  await adapter.send(direct, question);
  expect(platform.shown).toEqual([{ to: "1001", text: "付款？", buttons }]);
  await expect(adapter.send(direct, question)).resolves.toBeUndefined();
});

test("a press changes the card for the presser alone, and starts no stream", async () => {
  const { platform, adapter, hear, signal } = await start();
  await adapter.send(direct, { id, text: "付款？", buttons, signal });
  const press = await hear(platform.press!("1001", platform.shown[0]!, buttons[0]!));
  expect([press.button, adapter.draft!(press.chat)]).toEqual(["r1:yes", undefined]);
  await vi.waitFor(() =>
    expect(platform.cardUpdates).toMatchObject([{ userids: ["1001"], template_card: { task_id: id } }]),
  );
});

test.for([
  ["@小助手 /new", "/new"],
  ["同意 @小助手", "同意"],
  ["@小助手 写信给 ana@port.test", "写信给 ana@port.test"],
  ["@张三 @小助手 看一下", "@张三 @小助手 看一下"],
  ["@小助手 a\u0007b", "ab"],
])("in a group, %j is read as %j", async ([content, text]) => {
  const { platform, hear } = await start();
  const body = `{"msgid":"m","chattype":"group","chatid":"77","from":{"userid":"1"},"text":{"content":"${content}"}}`;
  const frame = `{"cmd":"aibot_msg_callback","headers":{"req_id":"r"},"body":${body}}`;
  expect((await hear(() => platform.raw(frame))).text).toBe(text);
});

test("a frame that is not JSON is passed over unquoted, and a failure of the store is waited out", async () => {
  const { platform, hear, store, warnings } = await start();
  await platform.raw("private words");
  store.failures = 1;
  expect((await hear(platform.message({ from: "1001", text: "你好" }))).text).toBe("你好");
  expect(warnings).toEqual([expect.stringContaining("not JSON"), expect.stringContaining("The disk is full.")]);
  expect(warnings.join()).not.toContain("private");
});

test("a second program with the same bot ends the connection, and the error says so", async () => {
  const { platform, adapter, ended, signal } = await start();
  await (await openLoneAdapter(wecom, platform.settings)).connect();
  expect(await ended).toMatchObject({ message: expect.stringContaining("Another program") });
  await expect(adapter.send(direct, { id, text: "周一", signal })).rejects.toThrow("lost");
});
