import { type Check, expecting, fields, listOf, oneOf, refuse } from "../core/check.ts";
import { isRecord } from "../core/json.ts";
import type { ToolCall } from "../core/message.ts";
import { TOOL_NAME } from "../core/tool.ts";
import { refusalOf, refused } from "./refusal.ts";

export function requireMethod(request: Request, method: string): void {
  if (request.method === method || (method === "GET" && request.method === "HEAD")) return;
  throw refused({ status: 405, code: "method_not_allowed", message: `Use ${method}.`, headers: { allow: method } });
}

export async function readJson(request: Request): Promise<unknown> {
  requireMethod(request, "POST");
  const text = await request.text();
  try {
    return JSON.parse(text);
  } catch (error) {
    const where = /position \d+/.exec(String(error))?.[0];
    const message = `The body is not valid JSON${where ? `: see ${where}` : ""}.`;
    throw refused({ status: 400, code: "invalid_json", message });
  }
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

export function parseJson(text: string): unknown {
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

/** Arguments in a client's history may have been cut short; they are replayed as `{}`. */
export function toolCallOf(call: FunctionCall): ToolCall {
  const args = parseJson(call.function.arguments ?? "");
  return { id: call.id, name: call.function.name, args: isRecord(args) ? args : {} };
}
