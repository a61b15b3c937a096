import { expect, test } from "vitest";
import { describeChannel } from "../conformance.fixture.ts";
import { runAdapter } from "../shared/webhook-stand-in.fixture.ts";
import { readText } from "./events.ts";
import { slack } from "./index.ts";
import { startSlack } from "./stand-in.fixture.ts";

describeChannel({ name: "Slack by webhook", start: () => startSlack("webhook"), maxLength: 4000 });
describeChannel({ name: "Slack by socket", start: () => startSlack("socket"), maxLength: 4000 });

async function open(mode?: "socket") {
  const standIn = await startSlack(mode);
  return { standIn, ...(await runAdapter(slack, standIn)) };
}

const direct = { id: "D1001", isGroup: false };

test("it needs one of the two ways to receive", () => {
  expect(slack.settings({ botToken: "xoxb-1" }, ["desk"])).toEqual([
    { path: ["desk"], message: "needs signingSecret for a webhook, or appToken for a socket" },
  ]);
});

test("Slack's markup is read as a person sees it", () => {
  const text = "<!here> <@U1> in <#C1|ops>: <https://a.test|docs>, <http://b.test|b.test>, a &lt; b &amp;amp; c";
  expect(readText(text)).toBe("@here @U1 in #ops: docs (https://a.test), b.test, a < b &amp; c");
});

test("a mention starts a thread, a direct chat keeps its thread, and edits and joins are not messages", async () => {
  const { standIn, received, adapter, sending } = await open();
  const mention = { ...standIn.event({ from: "1001", group: "77", text: "/new" }), thread_ts: undefined };
  await standIn.sendEvent(mention);
  await standIn.sendEvent(standIn.event({ from: "1001", text: "one" }));
  await standIn.sendEvent({ ...standIn.event({ from: "1001", text: "two" }), thread_ts: "1.1" });
  for (const subtype of ["message_changed", "channel_join"]) await standIn.sendEvent({ ...mention, subtype });
  expect(received.map(({ text }) => text)).toEqual(["/new", "one", "two"]);
  for (const { chat } of received) await adapter.send(chat, { ...sending, text: "Yes." });
  expect(standIn.calls.map(({ args }) => args.thread_ts)).toEqual([mention.ts, undefined, "1.1"]);
});

test("the first message of a thread is quoted until the bot has answered there", async () => {
  const { standIn, received, adapter, signal } = await open();
  await standIn.message({ from: "1001", group: "77", text: "why?" })();
  const root = { ts: "1.1", text: "The crane is stuck", files: [{ id: "F1", name: "crane.png" }] };
  standIn.overrides["conversations.replies"] = { ok: true, messages: [root] };
  expect(await adapter.complete(received[0], signal)).toMatchObject({
    sender: { name: "Person 1001" },
    quote: "The crane is stuck",
    files: [{ name: "crane.png" }],
  });
  Object.assign(root, { reply_users: ["UBOT"] });
  expect(await adapter.complete(received[0], signal)).toMatchObject({ quote: undefined, files: [] });
});

test("a file is fetched by its id alone, and the token goes only to Slack", async () => {
  const { standIn, adapter, signal } = await open();
  const [{ id }] = standIn.event({ from: "1001", text: "", file: { name: "a.txt", data: Buffer.from("fog") } }).files;
  expect(await adapter.download({ id }, signal)).toEqual(new TextEncoder().encode("fog"));
  const elsewhere = await startSlack();
  const foreign = adapter.download({ id, url: `${elsewhere.settings.baseURL}/files/${id}` }, signal);
  await expect(foreign.finally(elsewhere.close)).rejects.toThrow("not kept by Slack");
});

test("a draft that is given up is deleted", async () => {
  const { standIn, adapter, signal } = await open();
  const draft = adapter.draft(direct);
  await draft.update("One", signal);
  await draft.update("One two", signal);
  expect(standIn.openDrafts.size).toBe(1);
  await draft.discard(signal);
  expect([standIn.openDrafts.size, standIn.drafts]).toEqual([0, ["One", "One two"]]);
});

test.each([
  ["token_revoked", { code: "unauthorized", message: expect.stringContaining("`botToken`") }],
  ["missing_scope", { code: "unauthorized", message: expect.stringContaining("chat:write") }],
  ["channel_not_found", { code: "rejected" }],
  ["ratelimited", { code: "rate_limited" }],
  ["internal_error", { name: "Error" }],
])("the error %s", async (error, expected) => {
  const { standIn, adapter, sending } = await open();
  standIn.overrides["chat.postMessage"] = { ok: false, error, needed: "chat:write" };
  await expect(adapter.send(direct, { ...sending, text: "Yes." })).rejects.toMatchObject(expected);
});

test("a socket ends when Slack asks for a new one, and fails when Socket Mode is turned off", async () => {
  const { standIn, adapter, signal } = await open("socket");
  function connectUntil(reason: string) {
    const onOpen = () =>
      standIn
        .openSockets()
        .at(-1)
        .send(JSON.stringify({ type: "disconnect", reason }));
    return adapter.connect({ signal, onOpen });
  }
  await expect(connectUntil("refresh_requested")).resolves.toBeUndefined();
  await expect(connectUntil("link_disabled")).rejects.toThrow("Socket Mode is off");
});
