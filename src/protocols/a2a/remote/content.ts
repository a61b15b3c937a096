import { BelayError } from "../../../core/errors.ts";
import { isRecord, type JsonSchema } from "../../../core/json.ts";
import { type Input, type InputMessage, type Part, partsOf } from "../../../core/message.ts";
import { isStandardSchema, type Schema } from "../../../core/schema.ts";
import { createValidator } from "../../../lib/json-schema/validator.ts";
import { parseJson } from "../../request-checks.ts";

/** An A2A message has one sender, so any other sender's name is put in the text. */
function partsOfMessage(message: InputMessage): Part[] {
  const sender = message.name ?? (message.role === "user" ? "" : message.role);
  const [first, ...rest] = partsOf(message.content ?? "");
  if (!first || !sender) return partsOf(message.content ?? "");
  if (first.type === "text") return [{ type: "text", text: `${sender}: ${first.text}` }, ...rest];
  return [{ type: "text", text: `${sender}:` }, first, ...rest];
}

export function partsOfInput(input: Input): Part[] {
  if (typeof input === "string") return input ? [{ type: "text", text: input }] : [];
  if (!Array.isArray(input) || !input.every((item: unknown) => isRecord(item) && ("role" in item || "type" in item))) {
    throw new BelayError("invalid_input", "The input must be text, a list of parts or a list of messages.");
  }
  return input.flatMap((item) => ("role" in item ? partsOfMessage(item) : [item]));
}

function jsonSchemaOf(schema: Schema): JsonSchema {
  if (!isStandardSchema(schema)) return schema;
  const { jsonSchema } = schema["~standard"] as { jsonSchema?: { input(options: object): JsonSchema } };
  if (jsonSchema) return jsonSchema.input({ target: "draft-2020-12" });
  throw new BelayError(
    "invalid_input",
    "For an A2A agent, output must be a JSON Schema or give one, as Zod 4 and ArkType do.",
  );
}

/** A2A has no field for an output schema, so the message asks for it in text. */
export const outputInstruction = (schema: Schema): Part => ({
  type: "text",
  text: `Answer with JSON alone, which must fit this schema: ${JSON.stringify(jsonSchemaOf(schema))}`,
});

export async function outputIn(text: string, schema: Schema): Promise<unknown> {
  const value = parseJson(/^\s*```\w*\n([\s\S]*)```\s*$/.exec(text)?.[1] ?? text);
  const wrong = (why: string): Error =>
    new BelayError("output_invalid", `The remote agent's answer does not fit output: ${why}`);
  if (value === undefined) throw wrong("it is not JSON");
  if (isStandardSchema(schema)) {
    const result = await schema["~standard"].validate(value);
    if (result.issues) throw wrong(result.issues.map(({ message }) => message).join("; "));
    return result.value;
  }
  const errors = (await createValidator(structuredClone(schema)))(value);
  if (errors.length) throw wrong(errors.map(({ error }) => error).join(" "));
  return value;
}
