import { isRecord } from "../core/json.ts";
import { ModelError, type ModelErrorKind } from "../core/model.ts";
import { isJson } from "../lib/exact-json.ts";
import { head } from "../lib/text.ts";
import type { Quirks } from "./providers.ts";

/** What a provider said went wrong: in place of a reply, or inside a stream that began with 200. */
interface Failure {
  status?: number;
  headers?: Record<string, string | string[] | undefined>;
  /** Text, or JSON that has been parsed. */
  body: unknown;
}

export const MALFORMED_CALL = "malformed_call";

const anyOf = (...patterns: string[]) => new RegExp(patterns.join("|"), "i");

const OVERFLOW = anyOf(
  "context[_ ](length|window)[_ ]exceeded", // OpenAI
  "maximum (context|prompt) length", // OpenAI, DeepSeek, vLLM, OpenRouter, Mistral, xAI
  "exceed\\w* (the |this |your )?(model'?s? )?(available |max(imum)? )?(context|token limit)", // llama.cpp, Kimi
  "exceed_context_size",
  "(prompt|input) (is )?too long", // Anthropic, Bedrock, Ollama
  "range of input length", // DashScope
  "\\b1261\\b$|prompt\\s*超长|prompt exceeds max length", // Zhipu
  "reduce the length of the messages", // Groq
  "input token count.{0,40}exceeds", // Gemini
  "(longer|greater) than the (maximum model|model's context|context) length", // vLLM, SGLang, LM Studio
  "input length.{0,40}exceeds",
  "context (window|length) exceeds|token limit exceeded|total tokens.{0,40}exceed max", // MiniMax, gateways, Doubao
  "request_too_large",
  "prompt token count of.{0,20}exceeds the limit", // GitHub Copilot
  "configured context size", // local servers
);
const UNREADABLE_CALL = anyOf(
  "tool_use_failed", // Groq
  "error parsing tool call", // Ollama
  "failed to parse input at pos", // llama.cpp
);
const OUT_OF_CREDIT = anyOf(
  "insufficient[_ ](account )?(balance|credits?|funds)",
  "余额不足|欠费|\\b1113\\b$",
  "credit balance is too low",
  "exceeded_current_quota",
  "arrearage|FreeTierOnly|billing_(hard_limit|not_active|error)",
  "used all available credits",
  "insufficient_user_quota|额度不足", // one-api and its forks
  "in arrears|usage.limit.reached|limit exhausted|使用上限", // Zhipu 1113, 1308, 1310
  "(free|hour|week|month) allocated quota exceeded", // DashScope's trial and plans, unlike its limit per minute
);
const NO_QUOTA = /insufficient_quota|exceeded your current quota/i;
const TEMPORARY_LIMIT = /throttling|allocated quota|aliyun|alibabacloud|RESOURCE_EXHAUSTED/i;
const IMAGE = /\bimages?\b|image_|_image|\bvision\b|multi-?modal|图片|图像/i;

/** Inside a stream an error has no status, but mostly a name that stands for one. */
const STATUS_OF_NAME: [RegExp, number][] = [
  [/authenticat|api_?key|permission/i, 401],
  [/rate_?limit|throttling/i, 429],
  [/not_?found/i, 404],
  [/invalid|bad_?request|content_(filter|policy)|data_?inspection/i, 400],
];

/** Sorts a failure by what can be done about it. The message is the provider's own, and may still hold secrets. */
export function toModelError(failure: Failure, quirks: Quirks = {}): ModelError {
  const { message, names, code, waitMs } = parseErrorBody(failure.body);
  const status = failure.status ?? code ?? STATUS_OF_NAME.find(([pattern]) => pattern.test(names))?.[1];
  // The next attempt may write a better call.
  const correction = UNREADABLE_CALL.test(`${message} ${names}`) ? MALFORMED_CALL : undefined;
  const kind = correction ? "transient" : kindOf(status, `${message} ${names}`.trim(), quirks);
  const retryAfterMs = retryAfter(failure.headers ?? {}, Date.now()) ?? waitMs;
  const text = [failure.status && `HTTP ${failure.status}`, message || names].filter(Boolean).join(": ");
  const label = message && names && !message.includes(names) ? ` (${names})` : "";
  return new ModelError(kind, text + label || "The provider reported an error.", { status, retryAfterMs, correction });
}

function kindOf(status: number | undefined, words: string, quirks: Quirks): ModelErrorKind {
  const quotaSpent = NO_QUOTA.test(words) && !quirks.quotaErrorIsRateLimit && !TEMPORARY_LIMIT.test(words);
  if (status === 401 || status === 402 || quotaSpent || OUT_OF_CREDIT.test(words)) return "fatal";
  if (status === 429) return "transient";
  if (OVERFLOW.test(words)) return "overflow";
  // Local servers answer 500 to an image that they cannot read.
  if (status !== 403 && (status ?? 0) <= 500 && IMAGE.test(words)) return "image";
  return kindOfStatus(status);
}

export function kindOfStatus(status: number | undefined): ModelErrorKind {
  if (status === 413) return "overflow";
  return status === undefined || status >= 500 || [408, 409, 425, 498].includes(status) ? "transient" : "fatal";
}

function parseErrorBody(body: unknown): { message: string; names: string; code?: number; waitMs?: number } {
  const parsed = typeof body === "string" && isJson(body) ? JSON.parse(body) : body;
  const outer = Array.isArray(parsed) ? parsed[0] : parsed;
  const error = isRecord(outer) && isRecord(outer.error) ? outer.error : outer;
  if (!isRecord(error)) return { message: toOneLine(String(error ?? "")), names: "" };
  const said = error.message ?? error.error ?? error.detail ?? error.msg ?? error;
  // OpenRouter passes on the message of the provider behind it.
  const behind = isRecord(error.metadata) && typeof error.metadata.raw === "string" ? ` ${error.metadata.raw}` : "";
  const names = [error.type, error.status, error.code].filter((name) => name && name !== "error");
  return {
    message: toOneLine((typeof said === "string" ? said : JSON.stringify(said)) + behind),
    names: [...new Set(names)].join(", "),
    code: [error.code, error.status, error.status_code].map(Number).find((code) => code >= 400 && code < 600),
    waitMs: waitNamedIn(error),
  };
}

/** Gemini sends no `Retry-After`. It names the wait in the error's details, and in its message. */
function waitNamedIn({ details, message }: Record<string, unknown>): number | undefined {
  const detail = Array.isArray(details) ? details.find((each) => each?.retryDelay) : undefined;
  const seconds = Number.parseFloat(detail?.retryDelay ?? /\bretry in ([\d.]+)s\b/i.exec(String(message))?.[1]);
  return seconds > 0 ? Math.ceil(seconds * 1000) : undefined;
}

/** One line; of a web page, its title. */
function toOneLine(text: string): string {
  const start = head(text, 16_000).replace(/\s+/g, " ").trim();
  if (!/^<[!?a-z]/i.test(start)) return start;
  const title = start.match(/<(?:title|h1)[^<>]*>([^<]+)/i)?.[1]?.trim();
  return `a web page${title ? `, "${title}",` : ""} came in place of a reply; check baseURL and any proxy`;
}

export function retryAfter(headers: NonNullable<Failure["headers"]>, now: number): number | undefined {
  const exact = Number(headers["retry-after-ms"] || Number.NaN);
  if (exact >= 0) return exact;
  const value = String(headers["retry-after"] || "none");
  const ms = Number.isNaN(Number(value)) ? Date.parse(value) - now : Number(value) * 1000;
  return Number.isFinite(ms) ? Math.max(0, ms) : undefined;
}

export const endedEarly = () => new ModelError("transient", "The stream ended before the reply was finished.");
