import { BelayError, messageOf } from "../../core/errors.ts";
import { isRecord, type Json, type JsonSchema, toJson } from "../../core/json.ts";
import type { ToolSpec } from "../../core/model.ts";
import { hasPlainRoot, usableSchema } from "../../lib/json-schema/usable.ts";
import type { OpenCall } from "../../session/control.ts";
import type { ResultFact } from "../../session/facts.ts";
import { resultFact } from "../../session/stop.ts";
import type { Run } from "../run.ts";
import { type Validation, validate } from "../schema/validate.ts";

export const FINAL_ANSWER = "final_answer";
export const MOST_CORRECTIONS = 2;

/** Arguments are always an object, so any other kind of answer travels in a field. */
const isWrapped = (schema: JsonSchema) => (schema.type ?? (schema.properties && "object")) !== "object";

/** A model that leaves the field out of a union of objects has still given the answer. */
function answerIn(args: OpenCall["args"], schema: JsonSchema): Json {
  const inField = isWrapped(schema) && Object.hasOwn(args, "value") && (schema.type || Object.keys(args).length === 1);
  return inField ? args.value : args;
}

function parametersOf(schema: JsonSchema): JsonSchema {
  if (!isWrapped(schema)) return hasPlainRoot(schema) ? { type: "object", ...schema } : usableSchema(schema);
  const { $defs, definitions, ...value } = schema;
  return toJson({ type: "object", properties: { value }, required: ["value"], $defs, definitions }) as JsonSchema;
}

export function finalAnswerSpec(schema: JsonSchema): ToolSpec {
  const parameters = parametersOf(schema);
  return { name: FINAL_ANSWER, description: "Give your final answer. Call this to finish.", parameters };
}

/** By the caller's own schema if they are here, else by its stored JSON Schema. */
export async function validateOutput(run: Run, value: unknown): Promise<Validation> {
  const stored = run.journal.control.turn!.settings.output!;
  if (!isWrapped(stored) && !stored.type && !isRecord(value)) return { ok: false, problems: "expected an object" };
  try {
    return await validate(run.output ?? stored, structuredClone(value));
  } catch (error) {
    // A transform such as `JSON.parse` throws on a wrong answer.
    return { ok: false, problems: messageOf(error) };
  }
}

export async function judgeAnswer(run: Run, call: OpenCall): Promise<ResultFact> {
  const given = answerIn(call.args, run.journal.control.turn!.settings.output!);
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
