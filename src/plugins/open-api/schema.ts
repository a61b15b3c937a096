import { clip, isRecord, type JsonSchema } from "../../kit.ts";
import { type ApiDocument, type Fields, fieldsOf, itemsOf, resolve } from "./document.ts";

/** An operation's schema is cut at the first of these depths that leaves it within `MAX_NODES`. */
const DEPTHS = [10, 6, 4, 3, 2, 1, 0];
const MAX_NODES = 400;
const MAX_DESCRIPTION = 500;

/** Other keywords cost tokens and tell a model little. The server still checks them. */
const KEPT =
  /^(type|format|enum|const|default|nullable|pattern|multipleOf|uniqueItems|exclusiveM(in|ax)imum|m(in|ax)(imum|Length|Items|Properties))$/;
const TYPES: unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];

/** A model's integer beyond 2^53 arrives as a string of its digits, so that it is not rounded. */
export const LONG_INTEGER = "^-?[1-9][0-9]{15,}$";

function ownKeywords(node: Fields): JsonSchema {
  const schema = Object.fromEntries(Object.entries(node).filter(([key]) => KEPT.test(key)));
  const types = [node.type].flat();
  if (!types.every((type) => TYPES.includes(type))) delete schema.type;
  if (!Array.isArray(node.enum)) delete schema.enum;
  if (typeof node.description === "string") schema.description = clip(node.description, MAX_DESCRIPTION);
  if (node.format !== "int64" || !types.includes("integer")) return schema;
  return { ...schema, type: [...new Set([...types, "string"])], pattern: LONG_INTEGER };
}

/** Properties that only responses have. A request leaves them out, even if they are `required`. */
function readOnlyNames(document: ApiDocument, node: Fields): string[] {
  return [node, ...itemsOf(node.allOf)]
    .flatMap((part) => Object.entries(fieldsOf(fieldsOf(resolve(document, part)).properties)))
    .filter(([, property]) => fieldsOf(property).readOnly || fieldsOf(resolve(document, property)).readOnly)
    .map(([name]) => name);
}

/** Returns `undefined` if the schema is too large at this depth. */
function inlineToDepth(document: ApiDocument, root: Fields, maxDepth: number): JsonSchema | undefined {
  /** The schemas that are being converted, each with its depth in the value. */
  const ancestors = new Map<Fields, number>();
  const circularNames = new Map<Fields, string>();
  const $defs: Record<string, JsonSchema> = {};
  let nodes = 0;

  function referenceTo(node: Fields): JsonSchema {
    if (!circularNames.has(node)) circularNames.set(node, `s${circularNames.size + 1}`);
    return { $ref: `#/$defs/${circularNames.get(node)}` };
  }

  function convertParts(node: Fields, depth: number): JsonSchema {
    const parts: JsonSchema = {};
    const readOnly = readOnlyNames(document, node);
    if (isRecord(node.properties)) {
      const sent = Object.entries(node.properties).filter(([name]) => !readOnly.includes(name));
      parts.properties = Object.fromEntries(sent.map(([name, each]) => [name, convert(each, depth + 1)]));
    }
    const required = itemsOf(node.required).filter((name) => !readOnly.includes(String(name)));
    if (required.length) parts.required = required;
    if (isRecord(node.items) && !node.prefixItems) parts.items = convert(node.items, depth + 1);
    const rest = node.patternProperties ? undefined : node.additionalProperties;
    if (rest !== undefined) parts.additionalProperties = isRecord(rest) ? convert(rest, depth + 1) : rest;
    if (itemsOf(node.allOf).length) parts.allOf = itemsOf(node.allOf).map((each) => convert(each, depth));
    // The choices of a `oneOf` often overlap, and are told apart by a discriminator that the validator does not know.
    const choices = itemsOf(node.oneOf ?? node.anyOf);
    if (choices.length) parts.anyOf = choices.map((each) => convert(each, depth));
    return parts;
  }

  function convertResolved(node: Fields, depth: number): JsonSchema {
    nodes++;
    // A schema that includes itself for the same value would never finish validating.
    if (ancestors.get(node) === depth) return {};
    if (ancestors.has(node) || circularNames.has(node)) return referenceTo(node);
    if (depth > maxDepth || (nodes > MAX_NODES && depth > 0)) return ownKeywords(node);
    ancestors.set(node, depth);
    const schema = { ...ownKeywords(node), ...convertParts(node, depth) };
    ancestors.delete(node);
    if (!circularNames.has(node)) return schema;
    $defs[circularNames.get(node)!] = schema;
    return referenceTo(node);
  }

  function convert(given: unknown, depth: number): JsonSchema {
    const node = fieldsOf(resolve(document, given));
    const schema = convertResolved(node, depth);
    // Keywords beside a `$ref`, such as a description, add to it.
    return node === given ? schema : { ...schema, ...ownKeywords(fieldsOf(given)) };
  }

  const schema = convert(root, 0);
  if (nodes > MAX_NODES && maxDepth > 0) return undefined;
  return circularNames.size ? { ...schema, $defs } : schema;
}

/** A schema that stands without its document. `$ref`s are written out, and circular ones point into `$defs`. */
export function inlineSchema(document: ApiDocument, root: Fields): JsonSchema {
  let schema: JsonSchema | undefined;
  for (const depth of DEPTHS) schema ??= inlineToDepth(document, root, depth);
  return schema!;
}
