import type { ElicitResult } from "@modelcontextprotocol/client";
import { type Answer, clip, isRecord, type JsonSchema } from "../../kit.ts";

/** A server's question, with the form that the answer fills in. */
export interface Elicitation {
  message: string;
  requestedSchema: { properties?: Record<string, Record<string, unknown>>; required?: string[] };
}

const MAX_QUESTION = 4000;
const YES = /^(y|yes|ok|true|approved?|是|好|确认|同意|批准)[.!。！]?$/i;
const NO = /^(n|no|false|deny|否|不|取消|不同意|拒绝)[.!。！]?$/i;

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A value as the field's type, or `undefined` if it is not of that type. */
function readField(value: unknown, { type, enum: choices }: Record<string, unknown>): unknown {
  if (Array.isArray(value)) return type === "array" ? value.map(String) : undefined;
  if (isRecord(value)) return undefined;
  const text = String(value).normalize("NFKC").trim();
  if (type === "boolean") return YES.test(text) || (NO.test(text) ? false : undefined);
  if (type === "array") return text.split(",").map((item) => item.trim());
  if (type === "number" || type === "integer") {
    const fits = type === "integer" ? Number.isSafeInteger : Number.isFinite;
    return text && fits(Number(text)) ? Number(text) : undefined;
  }
  if (!Array.isArray(choices)) return String(value);
  return (
    choices.find((choice) => choice === value) ??
    choices.find((choice) => String(choice).toLowerCase() === text.toLowerCase())
  );
}

/**
 * Reads a person's answer as the server's form. In a chat they type text, which fills the one field that needs a value.
 * Returns `undefined` if the answer does not fit.
 */
export function toElicitResult(answer: Answer, { requestedSchema }: Elicitation): ElicitResult | undefined {
  if (!("result" in answer)) return { action: "decline" };
  const { properties = {}, required = [] } = requestedSchema;
  const { result } = answer;
  let given = isRecord(result) ? result : parseObject(String(result));
  if (!given) {
    const [field, ...others] = required.length ? required : Object.keys(properties);
    if (!field) return YES.test(String(result).trim()) ? { action: "accept", content: {} } : { action: "decline" };
    if (others.length) return undefined;
    given = { [field]: result };
  }

  const content: [string, unknown][] = [];
  for (const [name, field] of Object.entries(properties)) {
    const value = given[name] ?? field.default;
    if (value === undefined && !required.includes(name)) continue;
    const read = value === undefined ? undefined : readField(value, field);
    if (read === undefined) return undefined;
    content.push([name, read]);
  }
  return { action: "accept", content: Object.fromEntries(content) as ElicitResult["content"] };
}

/** The `args` of the request. `isRepeat`: the last answer did not fit. */
export function toQuestion(
  { message, requestedSchema }: Elicitation,
  isRepeat: boolean,
  redact: (text: string) => string,
): { question: string; schema: JsonSchema } {
  const question = clip(redact(String(message)), MAX_QUESTION);
  const fields = Object.entries(requestedSchema.properties ?? {}).map(
    ([name, { type, enum: choices }]) => `${name} (${Array.isArray(choices) ? choices.join(" | ") : type})`,
  );
  const hint = redact(`That answer does not fit. Give a JSON object with: ${fields.join(", ")}.`);
  return {
    question: isRepeat ? `${question}\n${hint}` : question,
    schema: JSON.parse(redact(JSON.stringify(requestedSchema))),
  };
}
