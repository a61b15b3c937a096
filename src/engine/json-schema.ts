import { type Check, expecting, listOf, mapOf, oneOf, pathText, text } from "../core/check.ts";
import { isRecord, type JsonSchema } from "../core/json.ts";
import { isStandardSchema } from "../core/schema.ts";
import { compiles, follow } from "../core/usable-schema.ts";

// A mistake in a plain JSON Schema would otherwise show as a check that never fails, or as a turn that always does.

const MOST_FLAWS = 8;
const MAX_DEPTH = 200;

const type = oneOf("object", "array", "string", "number", "integer", "boolean", "null");
const number = expecting("a number", Number.isFinite);
const bound = expecting("a number", (value) => Number.isFinite(value) || typeof value === "boolean");
const pattern = expecting("a regular expression", (value) => typeof value === "string" && compiles(strict(value)));
const oneOrList =
  (item: Check): Check =>
  (value, path) =>
    (Array.isArray(value) ? listOf(item) : item)(value, path);
const each = (check: Check, names: string) => names.split(" ").map((name): [string, Check] => [name, check]);

/** The same pattern for Unicode mode, which refuses the needless escapes and the `[\w-.]` that people often write. */
function strict(written: string): string {
  if (compiles(written)) return written;
  return written.replace(/\\([wds])-|\\([^a-z\d])/giu, (_, kind?: string, mark?: string) =>
    kind ? `\\${kind}\\x2d` : `\\u{${mark!.codePointAt(0)!.toString(16)}}`,
  );
}

/** A copy for the validator, which marks up what it is given. */
export function enforceable(schema: JsonSchema): JsonSchema {
  return JSON.parse(JSON.stringify(schema), (key, value) =>
    key === "pattern" && typeof value === "string" ? strict(value) : value,
  );
}

function checkOf(root: JsonSchema): Check {
  const schema: Check = (value, path) => {
    if (typeof value === "boolean") return [];
    if (path.length > MAX_DEPTH) return [{ path: path.slice(0, 4), message: "is nested too deeply" }];
    if (isStandardSchema(value)) return [{ path, message: "is a library's schema inside a plain one; use one kind" }];
    if (!isRecord(value)) return [{ path, message: 'must be a schema, such as { "type": "string" }' }];
    return Object.entries(value).flatMap(
      ([name, inner]) => (inner === undefined ? [] : keywords.get(name)?.(inner, [...path, name])) ?? [],
    );
  };
  // Only pointers can be followed here; anchors and ids are left to the validator.
  const reference = expecting(
    "a reference to a part of this schema",
    (value) => typeof value === "string" && (!value.startsWith("#/") || follow(root, decodeURI(value)) !== undefined),
  );
  const keywords = new Map<string, Check>([
    ["type", oneOrList(type)],
    ["required", listOf(text)],
    ["enum", expecting("a list", Array.isArray)],
    ["pattern", pattern],
    ["$ref", reference],
    ["items", oneOrList(schema)],
    ...each(schema, "additionalProperties propertyNames contains not if then else"),
    ...each(listOf(schema), "allOf anyOf oneOf prefixItems"),
    ...each(mapOf(schema), "properties patternProperties $defs definitions"),
    ...each(number, "minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties"),
    ...each(bound, "exclusiveMinimum exclusiveMaximum"),
  ]);

  return (value, path) => {
    const names = Object.keys(root).filter((name) => !/^(\$|x-|(title|description|const|default)$)/.test(name));
    if (!names.length || Object.keys(root).some((name) => keywords.has(name))) return schema(value, path);
    const wrap = '{ type: "object", properties: { … } } or z.object({ … })';
    return [{ path, message: `it is a bare set of fields; wrap it, as in ${wrap}` }];
  };
}

/** What is wrong with a plain JSON Schema, or `""`. */
export function flawsOf(schema: JsonSchema): string {
  const flaws = checkOf(schema)(schema, []).slice(0, MOST_FLAWS);
  return flaws.map(({ path, message }) => `${pathText(path)} ${message}`.trim()).join("; ");
}
