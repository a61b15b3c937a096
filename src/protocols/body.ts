import { isRecord } from "../core/json.ts";
import type { ToolCall } from "../core/message.ts";
import { TOOL_NAME } from "../core/tool.ts";
import { type Check, expecting, fields, listOf, oneOf, refuse } from "../lib/check.ts";
import { refusalOf, refused } from "./refusal.ts";

const MAX_DEPTH = 100;

export function requireMethod(request: Request, method: string): void {
  if (request.method === method || (method === "GET" && request.method === "HEAD")) return;
  throw refused({ status: 405, code: "method_not_allowed", message: `Use ${method}.`, headers: { allow: method } });
}

export async function readJson(request: Request): Promise<unknown> {
  requireMethod(request, "POST");
  const text = await request.text();
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch (error) {
    const where = /position \d+/.exec(String(error))?.[0];
    const message = `The body is not valid JSON${where ? `: see ${where}` : ""}.`;
    throw refused({ status: 400, code: "invalid_json", message });
  }
  if (isTooDeep(body))
    throw refused({ status: 400, code: "invalid_input", message: `The JSON nests deeper than ${MAX_DEPTH} levels.` });
  return body;
}

/** A small body can nest deeply enough to overflow the stack of whatever walks it. */
function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth >= MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

/** Throws a 400 that names every wrong field. */
export function checkBody(body: unknown, check: Check, code = "invalid_input"): void {
  try {
    refuse("invalid_input", "The request is wrong", isRecord(body) ? check(body, []) : object(body, ["body"]));
  } catch (error) {
    throw refused({ ...refusalOf(error), code });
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

export function textOrListOf(part: Check): Check {
  const either = expecting("text or a list of parts", (value) => typeof value === "string");
  return (value, path) => (Array.isArray(value) ? listOf(part) : either)(value, path);
}

/** `undefined` if `text` is not JSON, or nests too deeply. */
export function parseJson(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return isTooDeep(value) ? undefined : value;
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

/** Arguments in a client's history may have been cut short; they are replayed as `{}`. */
export function toolCallOf(call: FunctionCall): ToolCall {
  const args = parseJson(call.function.arguments ?? "");
  return { id: call.id, name: call.function.name, args: isRecord(args) ? args : {} };
}
