import { expect, test } from "vitest";
import { errorOf, readComment } from "./repository-comments.ts";

test.each([
  ["@desk-bot ship it", "ship it"],
  ["Ship it, @Desk-Bot.", "Ship it, ."],
  ["请@desk-bot看一下", "请看一下"],
  ["```\ncode\n```\n@desk-bot why?", "```\ncode\n```\nwhy?"],
  ["@desk-bot ask @ana", "ask @ana"],
])("%j is for the bot", (body, text) => {
  expect(readComment(body, "desk-bot")).toEqual({ text, isForBot: true });
});

test.each([
  "@desk-bot2 ship it",
  "@desk-bot/team ship it",
  "Write to me@desk-bot",
  "Type `@desk-bot help`",
  "```\n@desk-bot help\n```",
  "> @desk-bot ship it\n\nI asked that yesterday.",
  "<!-- Mention @desk-bot for help -->",
])("%j is not for the bot", (body) => {
  expect(readComment(body, "desk-bot").isForBot).toBe(false);
});

test("a reply that quotes a question is only its answer", () => {
  expect(readComment("> May I pay?\r\n> 4711 USD\r\n\r\n@desk-bot yes", "desk-bot")).toEqual({
    text: "yes",
    quote: "May I pay?\n4711 USD",
    isForBot: true,
  });
});

test.each([
  [401, {}, "Bad credentials", { code: "unauthorized" }],
  [403, {}, '{"error":"insufficient_scope"}', { code: "unauthorized" }],
  [403, {}, "Unable to create comment because issue is locked.", { code: "rejected" }],
  [403, { "retry-after": "7" }, "You have exceeded a secondary rate limit", { retryAfterMs: 7000 }],
  [422, {}, "was submitted too quickly", { code: "rate_limited", retryAfterMs: 60_000 }],
  [403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1" }, "", { code: "rate_limited" }],
  [502, {}, "Bad Gateway", { name: "Error" }],
])("status %i with %j and %j", async (status, headers, body, expected) => {
  expect(await errorOf("GitHub", new Response(body, { status, headers }))).toMatchObject(expected);
});
