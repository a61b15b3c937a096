// A provider can hold `final_answer` to its schema while the model writes. Unlike a response format, that adds nothing to
// the prompt, so the cache is kept, and the model can still call other tools first.
import { isRecord, type JsonSchema } from "../core/json.ts";
import { FINAL_ANSWER, type ToolSpec } from "../core/model.ts";

/** The keywords that every provider's strict mode takes. */
const KEYWORDS = new Set([
  "type",
  "properties",
  "required",
  "additionalProperties",
  "items",
  "enum",
  "title",
  "description",
]);

/** The tool's schema for strict mode, or `undefined` if it is another tool or strict mode would change its meaning. */
export function strictOutputSchema({ name, parameters }: ToolSpec): JsonSchema | undefined {
  if (name !== FINAL_ANSWER) return undefined;
  const { $schema: _dialect, ...schema } = parameters;
  return toStrict(schema);
}

function toStrict(schema: unknown): JsonSchema | undefined {
  if (!isRecord(schema) || typeof schema.type !== "string") return undefined;
  if (!Object.keys(schema).every((keyword) => KEYWORDS.has(keyword))) return undefined;
  if (schema.type === "array") {
    const items = toStrict(schema.items);
    return items && ({ ...schema, items } as JsonSchema);
  }
  if (schema.type !== "object") return schema as JsonSchema;

  // Strict mode has no optional fields, and no fields that the schema does not name.
  const { properties, required, additionalProperties } = schema;
  if (!isRecord(properties) || !Array.isArray(required) || additionalProperties) return undefined;
  const fields = Object.entries(properties).map(([name, field]) => [name, toStrict(field)] as const);
  if (!fields.every(([name, field]) => field && required.includes(name))) return undefined;
  return { ...schema, properties: Object.fromEntries(fields), additionalProperties: false } as JsonSchema;
}
