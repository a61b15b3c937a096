import { BelayError } from "../core/errors.ts";
import { type Json, type JsonSchema, toJson } from "../core/json.ts";
import type { ToolSpec } from "../core/model.ts";
import type { OpenCall } from "../session/control.ts";
import type { ResultFact } from "../session/facts.ts";
import { resultFact } from "../session/stop.ts";
import type { Run } from "./run.ts";
import { type Validation, validate } from "./schema.ts";

export const FINAL_ANSWER = "final_answer";
export const MOST_CORRECTIONS = 2;

/** Arguments are always an object, so any other kind of answer travels in a field. */
const isWrapped = (schema: JsonSchema) => schema.type !== "object";

export function finalAnswerSpec(schema: JsonSchema): ToolSpec {
  const { $defs, definitions, ...value } = schema;
  const parameters = isWrapped(schema)
    ? (toJson({ type: "object", properties: { value }, required: ["value"], $defs, definitions }) as JsonSchema)
    : schema;
  return { name: FINAL_ANSWER, description: "Give your final answer. Call this to finish.", parameters };
}

/** By the caller's own schema if they are here, else by its stored JSON Schema. */
export function validateOutput(run: Run, value: unknown): Promise<Validation> {
  return validate(run.output ?? run.journal.control.turn!.settings.output!, structuredClone(value));
}

export async function judgeAnswer(run: Run, call: OpenCall): Promise<ResultFact> {
  const given: Json = (isWrapped(run.journal.control.turn!.settings.output!) ? call.args.value : call.args) ?? null;
  const verdict: Validation = call.unreadable
    ? { ok: false, problems: call.unreadable }
    : await validateOutput(run, given);
  if (verdict.ok) return { ...resultFact(call, { content: "Accepted." }), output: { accepted: true, value: given } };
  const content = `The answer does not fit the schema: ${verdict.problems}. Call ${FINAL_ANSWER} again.`;
  return { ...resultFact(call, { content, isError: true }), output: { accepted: false } };
}

/** Some models write the JSON rather than call the tool. */
export async function answerInText(run: Run, text: string): Promise<Validation> {
  let value: unknown;
  try {
    value = JSON.parse(
      text
        .trim()
        .replace(/^```(?:json)?/i, "")
        .replace(/```$/, ""),
    );
  } catch {
    return { ok: false, problems: "it is not JSON" };
  }
  return validateOutput(run, value);
}

export function outputInvalid(what: string, cause?: unknown): BelayError {
  const advice = "Simplify the `output` schema, describe its fields, or use a stronger model.";
  return new BelayError("output_invalid", `The model gave no answer that fits the schema: ${what}. ${advice}`, {
    cause,
  });
}
