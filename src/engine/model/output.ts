import { BelayError, messageOf } from "../../core/errors.ts";
import { isRecord, type Json, type JsonSchema, toJson } from "../../core/json.ts";
import { FINAL_ANSWER, type ToolSpec } from "../../core/model.ts";
import { parseExactJson } from "../../lib/exact-json.ts";
import { hasPlainRoot, toToolSchema } from "../../lib/json-schema/usable.ts";
import type { OpenCall } from "../../session/control.ts";
import type { ResultFact } from "../../session/facts.ts";
import { resultFact } from "../../session/stop.ts";
import type { Run } from "../run.ts";
import { coerce } from "../schema/coerce.ts";
import {
  ARGUMENT_CORRECTIONS,
  chooseReading,
  needsReading,
  type Reading,
  type ReportCorrection,
} from "../schema/read-value.ts";
import { type Validation, validate } from "../schema/validate.ts";

export { FINAL_ANSWER };
export const MAX_CORRECTIONS = 2;

/** A tool's arguments are always an object, so any other kind of answer is wrapped in a field named `value`. */
const isWrapped = (schema: JsonSchema) => (schema.type ?? (schema.properties && "object")) !== "object";

/** Takes the answer out of `value`. For a union of objects, an answer that the model did not wrap is accepted too. */
function unwrapAnswer(args: OpenCall["args"], schema: JsonSchema): Json {
  const inField = isWrapped(schema) && Object.hasOwn(args, "value") && (schema.type || Object.keys(args).length === 1);
  return inField ? args.value : args;
}

function parametersOf(schema: JsonSchema): JsonSchema {
  if (!isWrapped(schema)) return hasPlainRoot(schema) ? { type: "object", ...schema } : toToolSchema(schema);
  const { $defs, definitions, ...value } = schema;
  return toJson({ type: "object", properties: { value }, required: ["value"], $defs, definitions }) as JsonSchema;
}

export function finalAnswerSpec(schema: JsonSchema): ToolSpec {
  const parameters = parametersOf(schema);
  return { name: FINAL_ANSWER, description: "Give your final answer. Call this to finish.", parameters };
}

/**
 * Validates with the caller's own schema if the caller is in this process, and otherwise with the stored JSON Schema.
 */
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

/** Reads a model's answer as the schema means it, and validates it. `answer` is the JSON that was validated. */
async function readAnswer(run: Run, given: unknown): Promise<{ answer: Json; validation: Validation }> {
  const { control, context } = run.journal;
  const coerced = coerce(control.turn!.settings.output!, given);
  const check = (value: unknown) => validateOutput(run, value);
  const report: ReportCorrection = (kind) =>
    run.services.reportCorrection({ model: context.epoch!.model, kind, message: ARGUMENT_CORRECTIONS[kind] });
  const { value, problems }: Reading = needsReading(given, coerced)
    ? await chooseReading(given, coerced, check, report)
    : { value: given };
  return { answer: value as Json, validation: problems ? { ok: false, problems } : await check(value) };
}

/** The result of a `final_answer` call: accepted, or an error that asks the model to try again. */
export async function checkFinalAnswer(run: Run, call: OpenCall): Promise<ResultFact> {
  const given = unwrapAnswer(call.args, run.journal.control.turn!.settings.output!);
  const { answer, validation } = call.unreadable
    ? { answer: given, validation: { ok: false as const, problems: call.unreadable } }
    : await readAnswer(run, given);
  if (validation.ok)
    return { ...resultFact(call, { content: "Accepted." }), output: { accepted: true, value: answer } };
  const content = `The answer does not fit the schema: ${validation.problems}. Call ${FINAL_ANSWER} again.`;
  return {
    ...resultFact(call, { content, isError: true }),
    output: { accepted: false, problems: validation.problems },
  };
}

/** Some models write the JSON rather than call the tool. */
export async function parseAnswerFromText(run: Run, text: string): Promise<Validation> {
  const withoutCodeFence = text
    .trim()
    .replace(/^```(?:json)?/i, "")
    .replace(/```$/, "");
  let value: unknown;
  try {
    value = parseExactJson(withoutCodeFence);
  } catch {
    return { ok: false, problems: "it is not JSON" };
  }
  return (await readAnswer(run, value)).validation;
}

export function outputInvalidError(what: string, cause?: unknown): BelayError {
  const advice = "Simplify the `output` schema, describe its fields, or use a stronger model.";
  return new BelayError("output_invalid", `The model gave no answer that fits the schema: ${what}. ${advice}`, {
    cause,
  });
}
