import { isRecord } from "../core/json.ts";
import type { ToolCall } from "../core/message.ts";
import { TOOL_NAME } from "../core/tool.ts";
import { type BodyLimits, checkValueCount, DEFAULT_MAX_BODY_VALUES, MAX_JSON_DEPTH, readJson } from "../http/body.ts";
import { HttpError, type HttpErrorCode, toHttpError } from "../http/errors.ts";
import { measureJson } from "../http/json-size.ts";
import { type Check, expecting, fields, filledText, oneOf, refuse, text } from "../lib/check.ts";

export function requireMethod(request: Request, method: string): void {
  if (request.method === method || (method === "GET" && request.method === "HEAD")) return;
  throw new HttpError("method_not_allowed", `Use ${method}.`, { headers: { allow: method } });
}

export async function readPostedJson(request: Request, limits: BodyLimits): Promise<unknown> {
  requireMethod(request, "POST");
  return readJson(request, limits, { syntaxErrorCode: "invalid_json" });
}

/** Throws a 400 that names every wrong field. */
export function checkBody(body: unknown, check: Check, code: HttpErrorCode = "invalid_input"): void {
  try {
    refuse("invalid_input", "The request is wrong", isRecord(body) ? check(body, []) : object(body, ["body"]));
  } catch (error) {
    const { message, param } = toHttpError(error);
    throw new HttpError(code, message, { param });
  }
}

export const object = expecting("an object", isRecord);

export const toolName = expecting(
  "1 to 64 letters, digits, _ or -",
  (value) => typeof value === "string" && TOOL_NAME.test(value),
);

/** An object as clients send it: unknown fields pass, and `null` stands for an absent one. */
export function shape(checks: Record<string, Check>, ...required: string[]): Check {
  const lenient = Object.entries(checks).map(([name, check]): [string, Check] => [
    name,
    required.includes(name) ? check : (value, path) => (value === null ? [] : check(value, path)),
  ]);
  return fields(Object.fromEntries(lenient), { required, open: true });
}

/** An object whose field `tag` says which check applies. */
export function tagged(tag: string, checks: Record<string, Check>): Check {
  const known = shape({ [tag]: oneOf(...Object.keys(checks)) }, tag);
  return (value, path) => {
    const problems = known(value, path);
    return problems.length ? problems : checks[(value as Record<string, string>)[tag]!]!(value, path);
  };
}

/** `undefined` if `text` is not JSON, or is too deep or holds too many values. */
export function parseJson(text: string): unknown {
  const { depth, values } = measureJson(text);
  if (depth > MAX_JSON_DEPTH || values > DEFAULT_MAX_BODY_VALUES) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A tool call as both OpenAI and AG-UI write it. */
export interface FunctionCall {
  id: string;
  type: "function";
  function: { name: string; arguments?: string | null };
}

export const functionCall: Check = shape(
  { id: filledText, function: shape({ name: filledText, arguments: text }, "name") },
  "id",
  "function",
);

/** A history's tool calls hold their arguments as JSON inside text, which the check of the body does not count. */
export function checkArgumentsSize(calls: FunctionCall[], { maxBodyValues }: BodyLimits): void {
  let values = 0;
  for (const call of calls) {
    values += measureJson(call.function.arguments ?? "").values;
    checkValueCount(values, maxBodyValues);
  }
}

/** Arguments in a client's history may have been cut short; they are replayed as `{}`. */
export function toolCallOf(call: FunctionCall): ToolCall {
  const args = parseJson(call.function.arguments ?? "");
  return { id: call.id, name: call.function.name, args: isRecord(args) ? args : {} };
}
