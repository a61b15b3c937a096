import { expect, test } from "vitest";
import { retryAfter, toModelError } from "./failure.ts";
import { PROVIDERS } from "./providers.ts";

const QUOTA = { message: "You exceeded your current quota, please check your plan.", code: "insufficient_quota" };

test.each([
  ["transient", 429, { message: "Rate limit reached: too many tokens per min" }],
  ["transient", 529, { type: "overloaded_error", message: "Overloaded" }],
  ["transient", 408, "timed out"],
  ["transient", undefined, { type: "api_error", message: "Internal server error" }],
  ["transient", undefined, { code: 502, message: "Provider returned error" }],
  ["transient", 429, { message: "Allocated quota exceeded, please increase your limit.", code: "insufficient_quota" }],
  ["transient", 429, { message: QUOTA.message, status: "RESOURCE_EXHAUSTED", code: 429 }],
  ["fatal", 429, QUOTA],
  ["fatal", undefined, QUOTA],
  ["fatal", 429, { code: "1113", message: "余额不足或无可用资源包,请充值。" }],
  ["fatal", 429, { type: "exceeded_current_quota_error", message: "Your account is suspended" }],
  ["fatal", 429, { code: "1308", message: "Usage limit reached for 5 hour. Your limit will reset at 05:38:28" }],
  ["fatal", 429, { code: "1310", message: "Weekly/Monthly Limit Exhausted." }],
  ["fatal", 429, { code: "throttling", message: "hour allocated quota exceeded" }],
  ["fatal", 429, { code: "insufficient_user_quota", message: "user quota is not enough" }],
  ["transient", 429, { code: "1302", message: "High concurrency usage of this API, please reduce concurrency" }],
  ["overflow", 400, { message: "invalid params, context window exceeds limit" }],
  ["fatal", 402, { message: "Insufficient Balance" }],
  ["fatal", 403, { message: "Forbidden" }],
  ["fatal", 400, { message: "max_tokens is too large: 99999" }],
  ["fatal", undefined, { type: "invalid_request_error", message: "Bad tool" }],
  ["overflow", 400, { message: "Your input exceeds the context window.", code: "context_length_exceeded" }],
  ["overflow", 400, { message: "prompt is too long: 213462 tokens > 200000 maximum" }],
  ["overflow", 400, { message: "input length and `max_tokens` exceed context limit: 1 + 2 > 2" }],
  ["overflow", 400, { message: "This model's maximum context length is 131072 tokens. However, you requested more" }],
  ["overflow", 400, { message: "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 9]" }],
  ["overflow", 400, { code: "1261", message: "请求参数有误" }],
  ["overflow", 400, { message: "Please reduce the length of the messages or completion." }],
  ["overflow", 413, { message: "Request too large for model on tokens per minute (TPM)" }],
  ["overflow", 400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens."],
  ["overflow", 500, { message: "the request exceeds the available context size, try increasing it" }],
  ["overflow", 400, { message: "Invalid request: Your request exceeded model token limit: 262144" }],
  ["overflow", 400, { message: "The input token count (1196265) exceeds the maximum number of tokens allowed" }],
  ["overflow", 400, { message: "Provider returned error", metadata: { raw: "prompt is too long" } }],
  ["image", 400, { message: "unknown variant `image_url`, expected `text`" }],
  ["image", 400, { message: "messages.0.content.1.image.source.base64: image exceeds 5 MB maximum" }],
  ["image", 404, { message: "No endpoints found that support image input" }],
])("%s: %s %j", (kind, status, error) => {
  expect(toModelError({ status, body: JSON.stringify({ error }) }).kind).toBe(kind);
  expect(toModelError({ status, body: JSON.stringify([{ error }]) }).kind).toBe(kind);
});

test("DashScope's words for a spent quota mean a passing limit", () => {
  expect(toModelError({ status: 429, body: { error: QUOTA } }, PROVIDERS.dashscope).kind).toBe("transient");
});

test("a web page is reported by its title", () => {
  const error = toModelError({
    status: 502,
    body: "\n<html><head><title>Bad Gateway</title></head><body>…</body></html>",
  });
  expect([error.kind, error.message]).toEqual(["transient", expect.stringMatching(/^HTTP 502[^<]*Bad Gateway[^<]*$/)]);
});

test.each([
  [{ "retry-after": "2" }, 2000],
  [{ "retry-after": "0" }, 0],
  [{ "retry-after": "2", "retry-after-ms": "150" }, 150],
  [{ "retry-after": "Thu, 01 Jan 1970 00:02:00 GMT" }, 119_000],
  [{ "retry-after": "soon" }, undefined],
  [{}, undefined],
])("%j means a wait of %s ms", (headers, ms) => {
  expect(retryAfter(headers, 1000)).toBe(ms);
});
