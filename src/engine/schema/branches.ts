import { isRecord, type JsonSchema } from "../../core/json.ts";
import { resolveReference } from "../../lib/json-schema/usable.ts";

/** One form that a value may take: a schema with its `$ref`, `allOf`, `anyOf` and `oneOf` worked in. */
export interface Branch {
  type?: string | string[];
  nullable?: boolean;
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, unknown>;
  required?: string[];
  additionalProperties?: unknown;
  patternProperties?: unknown;
  items?: unknown;
  prefixItems?: unknown[];
}

/** A schema with more branches or references than this is taken to allow anything, so its values are left alone. */
const MAX_BRANCHES = 256;
const MAX_EXPANSIONS = 2000;
const ANYTHING: Branch[] = [{}];

const branchesByRoot = new WeakMap<JsonSchema, WeakMap<object, Branch[]>>();

function mergeBranches(a: Branch, b: Branch): Branch {
  const merged = { ...a, ...b };
  if (a.required && b.required) merged.required = [...a.required, ...b.required];
  if (a.properties && b.properties) {
    const fields = Object.entries(b.properties).map(([name, field]) => [
      name,
      Object.hasOwn(a.properties!, name) ? { allOf: [a.properties![name], field] } : field,
    ]);
    merged.properties = { ...a.properties, ...Object.fromEntries(fields) };
  }
  return merged;
}

function expand(schema: unknown, root: JsonSchema, budget: { left: number }): Branch[] {
  if (schema === false) return [];
  if (!isRecord(schema) || budget.left-- <= 0) return ANYTHING;
  const { $ref, allOf, anyOf, oneOf, ...own } = schema;
  const inner = (each: unknown) => expand(each, root, budget);
  const parts = Array.isArray(allOf) ? allOf.map(inner) : [];
  if (typeof $ref === "string") parts.push(inner(resolveReference(root, $ref)));
  for (const union of [anyOf, oneOf]) if (Array.isArray(union)) parts.push(union.flatMap(inner));

  let branches: Branch[] = [own];
  for (const part of parts) {
    if (branches.length * part.length > MAX_BRANCHES) return ANYTHING;
    branches = branches.flatMap((branch) => part.map((other) => mergeBranches(branch, other)));
  }
  return branches;
}

/** The forms that `schema`, which is a part of `root`, allows. */
export function branchesOf(schema: unknown, root: JsonSchema): Branch[] {
  if (!isRecord(schema)) return schema === false ? [] : ANYTHING;
  if (!branchesByRoot.has(root)) branchesByRoot.set(root, new WeakMap());
  const known = branchesByRoot.get(root)!;
  if (!known.has(schema)) known.set(schema, expand(schema, root, { left: MAX_EXPANSIONS }));
  return known.get(schema)!;
}

function hasType(value: unknown, type: string): boolean {
  if (type === "integer") return Number.isInteger(value);
  if (type === "number") return Number.isFinite(value);
  if (type === "null") return value === null;
  if (type === "array") return Array.isArray(value);
  return type === "object" ? isRecord(value) : typeof value === type;
}

/** Whether the branch allows the value's type and, if it lists values, this one. Other rules are the validator's. */
export function allows(branch: Branch, value: unknown): boolean {
  if (value === null && branch.nullable) return true;
  const listed = branch.const === undefined ? branch.enum : [branch.const];
  if (Array.isArray(listed) && (value === null || typeof value !== "object") && !listed.includes(value)) return false;
  const { type } = branch;
  if (type === undefined) return true;
  return Array.isArray(type) ? type.some((each) => hasType(value, each)) : hasType(value, type);
}
