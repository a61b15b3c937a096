import { isRecord, type JsonSchema } from "../../core/json.ts";
import { rewriteExclusiveBounds, rewriteNullable } from "./openapi-keywords.ts";

const COMBINERS = ["allOf", "anyOf", "oneOf"];
/** Providers refuse these at the root of a tool's parameters. */
const NOT_AT_ROOT = new Set([...COMBINERS, "$schema", "$id", "$ref", "not", "enum", "const", "if", "then", "else"]);
const MAX_BRANCHES = 200;

interface Shape {
  properties: Map<string, unknown[]>;
  required: string[];
}

export const hasPlainRoot = (schema: JsonSchema): boolean => !Object.keys(schema).some((key) => NOT_AT_ROOT.has(key));

/**
 * A plain object schema that takes at least what `schema` does. Whoever runs the tool checks the rest.
 *
 * @example
 * const input = toToolSchema(remoteTool.inputSchema);
 */
export function toToolSchema(schema: unknown): JsonSchema {
  const root = isRecord(schema) ? schema : {};
  let branches = 0;

  function shapeOf(node: unknown): Shape {
    const shape: Shape = { properties: new Map(), required: [] };
    if (!isRecord(node) || ++branches > MAX_BRANCHES) return shape;
    const take = (name: string, choices: unknown[]) =>
      shape.properties.set(name, [...(shape.properties.get(name) ?? []), ...choices]);

    if (isRecord(node.properties)) for (const [name, each] of Object.entries(node.properties)) take(name, [each]);
    if (Array.isArray(node.required)) shape.required.push(...node.required.filter((name) => typeof name === "string"));
    for (const combiner of ["$ref", ...COMBINERS]) {
      const listed = combiner === "$ref" && node.$ref ? [resolveReference(root, node.$ref)] : node[combiner];
      if (!Array.isArray(listed)) continue;
      const parts = listed.map(shapeOf);
      for (const part of parts) for (const [name, choices] of part.properties) take(name, choices);
      const named = parts.flatMap((part) => part.required);
      const always = (name: string) => combiner === "allOf" || parts.every((part) => part.required.includes(name));
      shape.required.push(...named.filter(always));
    }
    return shape;
  }

  const { properties, required } = shapeOf(root);
  const kept = Object.entries(root).filter(
    ([key]) => !NOT_AT_ROOT.has(key) && key !== "required" && key !== "nullable",
  );
  const merged = [...properties].map(([name, choices]) => [name, choices.length > 1 ? { anyOf: choices } : choices[0]]);
  const flat = {
    ...Object.fromEntries(kept),
    type: "object",
    properties: Object.fromEntries(merged),
    ...(required.length > 0 && { required: [...new Set(required)] }),
  };
  return mend(flat, flat);
}

/** The part of `root` that a `$ref` such as `#/$defs/a` points to. */
export function resolveReference(root: JsonSchema, reference: unknown): unknown {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  const steps = reference.split("/").slice(1);
  return steps.reduce<unknown>(
    (node, step) => (node as JsonSchema | undefined)?.[step.replaceAll("~1", "/").replaceAll("~0", "~")],
    root,
  );
}

export function compiles(pattern: unknown): boolean {
  try {
    return Boolean(new RegExp(String(pattern), "u"));
  } catch {
    return false;
  }
}

/** Drops what no validator here could enforce, such as Python's patterns, which would fail every call. */
function mend(node: unknown, root: JsonSchema): JsonSchema {
  if (!isRecord(node)) return {};
  const inner = (each: unknown) => (typeof each === "boolean" ? each : mend(each, root));
  const entries = Object.entries(node).flatMap(([key, value]): [string, unknown][] => {
    if (key === "pattern") return compiles(value) ? [[key, value]] : [];
    if (key === "$ref") return resolveReference(root, value) === undefined ? [] : [[key, value]];
    if (key === "required") return Array.isArray(value) ? [[key, value]] : [];
    if (["properties", "$defs", "definitions"].includes(key)) {
      if (!isRecord(value)) return [];
      return [[key, Object.fromEntries(Object.entries(value).map(([name, each]) => [name, inner(each)]))]];
    }
    if (![...COMBINERS, "items", "prefixItems", "additionalProperties"].includes(key)) return [[key, value]];
    return [[key, Array.isArray(value) ? value.map(inner) : inner(value)]];
  });
  // OpenAI refuses an array that does not say what it holds.
  const mended = { ...(node.type === "array" && { items: {} }), ...Object.fromEntries(entries) };
  rewriteNullable(mended);
  rewriteExclusiveBounds(mended);
  return mended;
}
