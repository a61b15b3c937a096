import type { JsonSchema } from "../../core/json.ts";

const BOUNDS = { exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" };
/** These would still refuse `null` after `type` has allowed it. */
const BRANCHING = ["$ref", "allOf", "anyOf", "oneOf", "const"];

/** Rewrites OpenAPI's `nullable` as JSON Schema says it. Changes `node`, and not the schemas inside it. */
export function rewriteNullable(node: JsonSchema): void {
  const { nullable, type } = node;
  if (typeof nullable !== "boolean") return;
  delete node.nullable;
  if (!nullable) return;
  if (type !== undefined) node.type = [...new Set([type, "null"].flat())];
  if (Array.isArray(node.enum)) node.enum = [...new Set([...node.enum, null])];
  const branches = Object.entries(node).filter(([key]) => BRANCHING.includes(key));
  for (const [key] of branches) delete node[key];
  if (branches.length) node.anyOf = [Object.fromEntries(branches), { type: "null" }];
}

/** Rewrites `{ minimum: 0, exclusiveMinimum: true }` as `{ exclusiveMinimum: 0 }`. Changes `node`. */
export function rewriteExclusiveBounds(node: JsonSchema): void {
  for (const [exclusive, inclusive] of Object.entries(BOUNDS)) {
    const isExclusive = node[exclusive];
    if (typeof isExclusive !== "boolean") continue;
    delete node[exclusive];
    if (!isExclusive || node[inclusive] === undefined) continue;
    node[exclusive] = node[inclusive];
    delete node[inclusive];
  }
}
