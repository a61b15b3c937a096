import { BelayError, messageOf } from "../../core/errors.ts";
import { isRecord, type JsonSchema, toJson } from "../../core/json.ts";
import { isStandardSchema, type Schema, type StandardSchema } from "../../core/schema.ts";
import { type Path, pathText } from "../../lib/check.ts";
import { createValidator } from "../../lib/json-schema/validator.ts";
import { clip } from "../../lib/text.ts";
import { describeSchemaProblems, forValidator } from "./json-schema.ts";

export type Validation = { ok: true; value: unknown } | { ok: false; problems: string };

const MAX_PROBLEMS = 8;
const jsonSchemas = new WeakMap<object, Promise<JsonSchema>>();
const validators = new WeakMap<object, Promise<(value: unknown) => Validation>>();

function cached<T>(cache: WeakMap<object, T>, key: object, make: () => T): T {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key)!;
}

async function convertToJsonSchema(schema: StandardSchema): Promise<unknown> {
  const standard = schema["~standard"] as StandardSchema["~standard"] & {
    jsonSchema?: { input(options: object): unknown };
  };
  if (standard.jsonSchema) {
    const lenient = { unrepresentable: "any", fallback: ({ base }: { base: unknown }) => base };
    return standard.jsonSchema.input({ target: "draft-2020-12", libraryOptions: lenient });
  }
  if (standard.vendor === "valibot") {
    const { toJsonSchema } = await import("@valibot/to-json-schema");
    return toJsonSchema(schema as never, { typeMode: "input", errorMode: "ignore" });
  }
  if (standard.vendor === "zod" && "_zod" in schema) {
    return (await import("zod/v4/core")).toJSONSchema(schema as never, { io: "input", unrepresentable: "any" });
  }
  if (standard.vendor === "zod") {
    return (await import("zod-to-json-schema")).zodToJsonSchema(schema as never, { $refStrategy: "none" });
  }
  throw new Error(`${standard.vendor} schemas offer no JSON Schema; pass a plain JSON Schema instead`);
}

/** Drops what generators add that costs tokens and tells a model nothing. */
function withoutNoise(generated: unknown): JsonSchema {
  const isDefaultBound = (key: string, value: unknown) =>
    (key === "minimum" || key === "maximum") && Math.abs(value as number) === Number.MAX_SAFE_INTEGER;
  return JSON.parse(
    JSON.stringify(generated, function (key, value) {
      if (isDefaultBound(key, value) || (key === "$schema" && typeof value === "string")) return undefined;
      const isLongFormatPattern =
        key === "pattern" && typeof value === "string" && typeof this.format === "string" && value.length > 80;
      return isLongFormatPattern ? undefined : value;
    }),
  );
}

/** The JSON Schema of a schema that a user passed. Throws `invalid_config` if it is not valid. */
export async function jsonSchemaOf(schema: Schema): Promise<JsonSchema> {
  const jsonSchema = await schemaForModel(schema);
  const problems = isStandardSchema(schema) ? "" : describeSchemaProblems(schema);
  if (problems) throw new BelayError("invalid_config", `The JSON Schema is not valid: ${problems}`);
  return jsonSchema;
}

export function schemaForModel(schema: Schema): Promise<JsonSchema> {
  return cached(jsonSchemas, schema, async () => {
    try {
      if (isStandardSchema(schema)) return withoutNoise(await convertToJsonSchema(schema));
      const { $schema: _dialect, ...rest } = toJson(schema) as JsonSchema;
      return rest;
    } catch (cause) {
      throw new BelayError("invalid_config", `The schema cannot be shown to a model: ${messageOf(cause)}`, { cause });
    }
  });
}

function toFailure(problems: { path: Path; message: string }[]): Validation {
  const lines = problems.map(({ path, message }) => (path.length ? `${pathText(path)}: ` : "") + clip(message, 300));
  return { ok: false, problems: [...new Set(lines)].slice(0, MAX_PROBLEMS).join("; ") };
}

async function compile(schema: JsonSchema): Promise<(value: unknown) => Validation> {
  if (Object.keys(schema).length === 1 && schema.type === "object") {
    return (value) => (isRecord(value) ? { ok: true, value } : { ok: false, problems: "expected an object" });
  }
  const draft = /draft-04/.test(String(schema.$schema)) ? "4" : "2020-12";
  const errorsIn = await createValidator(forValidator(schema), draft);
  return (value) => {
    const errors = errorsIn(value);
    if (!errors.length) return { ok: true, value };
    // These keywords only say that something inside them failed.
    const causes = errors.filter(({ keyword }) => !["properties", "items", "$ref", "allOf", "false"].includes(keyword));
    return toFailure(
      (causes.length ? causes : errors).map(({ instanceLocation, error }) => ({
        path: instanceLocation.split("/").slice(1).map(decodeURIComponent),
        message: error,
      })),
    );
  };
}

/** On success, `value` is the schema's output, with its defaults and transforms applied. */
export async function validate(schema: Schema, value: unknown): Promise<Validation> {
  if (!isStandardSchema(schema)) return (await cached(validators, schema, () => compile(schema)))(value);
  const result = await schema["~standard"].validate(value);
  if (!result.issues) return { ok: true, value: result.value };
  return toFailure(
    Array.from(result.issues, ({ path = [], message }) => ({
      path: Array.from(path, (step) => (typeof step === "object" ? step.key : step)).map((key) =>
        typeof key === "number" ? key : String(key),
      ),
      message,
    })),
  );
}
