import { expect, test } from "vitest";
import { describeChannel } from "../conformance.fixture.ts";
import { runAdapter } from "../shared/webhook-stand-in.fixture.ts";
import { gitlab } from "./index.ts";
import { startGitLab } from "./stand-in.fixture.ts";

describeChannel({ name: "GitLab", start: startGitLab, lacks: ["directChats", "drafts"], maxLength: 65_536 });

const merge = { id: 1, iid: 12, title: "Fix the crane", description: "It sticks.", url: "https://gitlab.test/12" };

async function open() {
  const standIn = await startGitLab();
  const opened = await runAdapter(gitlab, standIn, { baseURL: `${standIn.settings.baseURL}/api/v4/` });
  /** Delivers a note on the merge request, and answers it. */
  async function converse(attributes: object, topic: object = { merge_request: merge }) {
    const note = { id: 70, note: "@desk-bot why?", discussion_id: "abc", ...attributes };
    await standIn.send({ object_kind: "note", object_attributes: note, ...topic });
    const message = opened.received.at(-1);
    await opened.adapter.send(message.chat, { ...opened.sending, text: "Because." });
    return { ...message, answer: standIn.notes.at(-1) };
  }
  return { standIn, converse, ...opened };
}

test("a comment on a line tells the model and tools where it is, and is answered in its thread", async () => {
  const { converse } = await open();
  const { chat, details, answer } = await converse({ type: "DiffNote", position: { new_path: "a.ts", new_line: 3 } });
  expect(chat.title).toBe("merge request 12 of port/ships, at a.ts line 3: Fix the crane\n\nIt sticks.");
  expect(details).toEqual({
    kind: "merge_request",
    repository: "port/ships",
    number: 12,
    url: "https://gitlab.test/12",
    cloneUrl: "https://gitlab.test/port/ships.git",
    ref: "refs/merge-requests/12/head",
    path: "a.ts",
    line: 3,
  });
  expect([chat.threadId, answer.path]).toEqual(["merge_requests/12:abc", "/merge_requests/12/discussions/abc/notes"]);
});

test("a reply to a comment stays in the session, and an issue with the same number has another", async () => {
  const { converse } = await open();
  const all = [await converse({}), await converse({ type: "DiscussionNote" }), await converse({}, { issue: merge })];
  expect(all.map(({ chat, answer }) => [chat.threadId, answer.path])).toEqual([
    ["merge_requests/12", "/merge_requests/12/notes"],
    ["merge_requests/12", "/merge_requests/12/discussions/abc/notes"],
    ["issues/12", "/issues/12/notes"],
  ]);
});

test("what only members may read is a chat of its own, and an internal note gets an internal answer", async () => {
  const { converse } = await open();
  const internal = await converse({ internal: true });
  const confidential = await converse({}, { issue: { ...merge, confidential: true } });
  expect([internal.chat.id, confidential.chat.id]).toEqual(["port/ships:confidential", "port/ships:confidential"]);
  expect(internal.answer.internal).toBe(true);
});

test("a new issue or merge request is heard, and an edit, a system note or a commit's note is not", async () => {
  const { standIn, received } = await open();
  const topic = { ...merge, description: "@desk-bot hello" };
  const note = { id: 1, note: "@desk-bot hello" };
  for (const event of [
    { object_kind: "issue", object_attributes: { ...topic, action: "open" } },
    { object_kind: "merge_request", object_attributes: { ...topic, action: "open" } },
    { object_kind: "merge_request", object_attributes: { ...topic, action: "update" } },
    { object_kind: "note", object_attributes: { ...note, action: "update" }, issue: merge },
    { object_kind: "note", object_attributes: { ...note, system: true }, issue: merge },
    { object_kind: "note", object_attributes: note, commit: {} },
  ]) {
    expect(await standIn.send(event)).toBe(200);
  }
  expect(received.map(({ id }) => id)).toEqual(["issues/12", "merge_requests/12"]);
});

test("a file with a Chinese name is fetched", async () => {
  const { standIn, received, adapter, signal } = await open();
  await standIn.message({ from: "ana", text: "看看", file: { name: "船期.txt", data: Buffer.from("fog") } })();
  const [{ name, reference }] = received[0].files;
  expect([name, await adapter.download(reference, signal)]).toEqual(["船期.txt", new TextEncoder().encode("fog")]);
});

test("a signing token takes only a right and fresh signature", async () => {
  const standIn = await startGitLab("signing token");
  const { received } = await runAdapter(gitlab, standIn);
  expect(await standIn.forge({ from: "ana", text: "forged" })).toEqual([401, 401, 401, 401]);
  await standIn.message({ from: "ana", text: "signed" })();
  expect(received.map(({ text }) => text)).toEqual(["signed"]);
});
