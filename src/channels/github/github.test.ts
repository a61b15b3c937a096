import { expect, test } from "vitest";
import { describeChannel } from "../conformance.fixture.ts";
import { markAsBot } from "../shared/repository-comments.ts";
import { runAdapter } from "../shared/webhook-stand-in.fixture.ts";
import { github } from "./index.ts";
import { startGitHub } from "./stand-in.fixture.ts";

describeChannel({
  name: "GitHub",
  start: startGitHub,
  lacks: ["directChats", "filesOut", "drafts"],
  maxLength: 65_536,
});

async function open(overrides = {}) {
  const standIn = await startGitHub();
  return { standIn, ...(await runAdapter(github, standIn, overrides)) };
}

const user = { login: "ana", type: "User" };
const pull = {
  id: 1,
  number: 12,
  title: "Fix the crane",
  body: "It sticks.",
  html_url: "https://github.test/12",
  user,
};

test("a comment on a pull request tells the model where it is, and tools what to fetch", async () => {
  const { standIn, received } = await open();
  const event = { ...standIn.comment({ from: "ana", text: "review" }), issue: { ...pull, pull_request: {} } };
  await standIn.send("issue_comment", event, { asForm: true });
  expect(received[0].chat.title).toBe("pull request 12 of port/ships: Fix the crane\n\nIt sticks.");
  expect(received[0].details).toEqual({
    kind: "pull_request",
    repository: "port/ships",
    number: 12,
    url: "https://github.test/12",
    cloneUrl: "https://github.test/port/ships.git",
    ref: "refs/pull/12/head",
  });
});

test("a review comment brings its code, and is answered in its own thread", async () => {
  const { standIn, received, adapter, sending } = await open();
  const comment = { body: "@desk-bot why?", user, path: "crane.ts", line: 3, diff_hunk: "@@ -1 +1 @@\n+lift()" };
  for (const ids of [{ id: 70 }, { id: 71, in_reply_to_id: 70 }]) {
    const event = { action: "created", pull_request: pull, comment: { ...comment, ...ids } };
    await standIn.send("pull_request_review_comment", event);
  }
  expect(received.map(({ chat }) => chat.threadId)).toEqual(["12:70", "12:70"]);
  expect(received[1]).toMatchObject({ text: "why?", quote: comment.diff_hunk, details: { path: "crane.ts", line: 3 } });
  await adapter.send(received[1].chat, { ...sending, text: "Because." });
  expect(standIn.requests.at(-1).path).toBe("/repos/port/ships/pulls/12/comments/70/replies");
});

test("a new issue, a new pull request and a review are heard, and an edit is not", async () => {
  const { standIn, received } = await open();
  await standIn.send("issues", { action: "opened", issue: { ...pull, number: 11, body: "@desk-bot one" } });
  await standIn.send("pull_request", { action: "opened", pull_request: { ...pull, body: "@desk-bot two" } });
  for (const body of ["@desk-bot three", null]) {
    const event = { action: "submitted", pull_request: pull, review: { id: 1, body, user } };
    expect(await standIn.send("pull_request_review", event)).toBe(200);
  }
  await standIn.send("issue_comment", { ...standIn.comment({ from: "ana", text: "four" }), action: "edited" });
  expect(received.map(({ text, chat }) => `${chat.threadId} ${text}`)).toEqual(["11 one", "12 two", "12 three"]);
  expect(new Set(received.map(({ id }) => id)).size).toBe(3);
});

test("another Belay that writes as a machine user is a bot", async () => {
  const { standIn, received } = await open();
  await standIn.message({ from: "other-desk", text: markAsBot("hello") })();
  expect(received[0].sender).toEqual({ id: "other-desk", isBot: true });
});

test("with `login`, a comment is taken while GitHub's API is down", async () => {
  const { standIn, received } = await open({ login: "desk-bot" });
  standIn.outage = () => new Response(null, { status: 503 });
  expect(await standIn.message({ from: "ana", text: "hello" })()).toBe(true);
  expect(received).toHaveLength(1);
});

test("the token goes to GitHub's own attachments, and not to where they lead", async () => {
  const { standIn, received, adapter, signal } = await open();
  const text = `![x](https://elsewhere.test/user-attachments/assets/1) [y](${standIn.settings.baseURL}/user-attachments/files/../../user)`;
  await standIn.message({ from: "ana", text, file: { name: "log.txt", data: Buffer.from("fog") } })();
  expect(received[0].files.map(({ name }) => name)).toEqual(["log.txt"]);
  expect(await adapter.download(received[0].files[0].reference, signal)).toEqual(new TextEncoder().encode("fog"));
  expect(standIn.requests.slice(-2).map(({ hasToken }) => hasToken)).toEqual([true, false]);
});

test("an image is sent, and any other file is refused", async () => {
  const { standIn, received, adapter, sending } = await open();
  await standIn.message({ from: "ana", text: "chart" })();
  const data = Buffer.from([137, 80, 78, 71]);
  await adapter.sendFile(received[0].chat, { ...sending, name: "chart.png", mediaType: "image/png", data });
  expect(standIn.shown[0].file).toEqual({ name: "chart.png", data });
  const table = adapter.sendFile(received[0].chat, { ...sending, name: "a.csv", mediaType: "text/csv", data });
  await expect(table).rejects.toMatchObject({ code: "rejected" });
});
