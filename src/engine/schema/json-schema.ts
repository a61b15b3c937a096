import { isRecord, type JsonSchema } from "../../core/json.ts";
import { isStandardSchema } from "../../core/schema.ts";
import { pathText } from "../../lib/check.ts";
import { partsOf, schemaFaults } from "../../lib/json-schema/faults.ts";
import { rewriteExclusiveBounds, rewriteNullable } from "../../lib/json-schema/openapi-keywords.ts";
import { compiles } from "../../lib/json-schema/usable.ts";

const MAX_PROBLEMS = 8;
const ANNOTATIONS = /^(\$|x-|(title|description|default|examples)$)/;
const KEYWORDS =
  /^(type|\$ref|enum|const|required|items|not|if|pattern|(all|any|one)Of|(\w+P|p)roperties|m(in|ax)(imum|[A-Z]\w+))$/;

/** Rewrites a pattern for Unicode mode, which refuses needless escapes and `[\w-.]`. People often write both. */
function toUnicodePattern(pattern: string): string {
  if (compiles(pattern)) return pattern;
  return pattern.replace(/\\([wds])-|\\([^a-z\d])/giu, (_, kind?: string, mark?: string) =>
    kind ? `\\${kind}\\x2d` : `\\u{${mark!.codePointAt(0)!.toString(16)}}`,
  );
}

function rewriteOpenApiKeywords(node: unknown, isDraft4: boolean): void {
  if (!isRecord(node)) return;
  rewriteNullable(node);
  // Draft 4 writes its bounds as OpenAPI does.
  if (!isDraft4) rewriteExclusiveBounds(node);
  for (const [, part] of partsOf(node)) rewriteOpenApiKeywords(part, isDraft4);
}

/** A copy of the schema for the validator, which changes the object that it is given. */
export function forValidator(schema: JsonSchema): JsonSchema {
  const copy = JSON.parse(JSON.stringify(schema), (key, value) =>
    key === "pattern" && typeof value === "string" ? toUnicodePattern(value) : value,
  );
  rewriteOpenApiKeywords(copy, /draft-04/.test(String(schema.$schema)));
  return copy;
}

/** What is wrong with a plain JSON Schema, or `""`. A wrong schema would enforce nothing, or fail every turn. */
export function describeSchemaProblems(schema: JsonSchema): string {
  const names = Object.keys(schema);
  if (!names.some((name) => KEYWORDS.test(name)) && names.some((name) => !ANNOTATIONS.test(name)))
    return 'it is a bare set of fields; wrap it, as in { type: "object", properties: { … } } or z.object({ … })';
  const libraryProperty = Object.entries(isRecord(schema.properties) ? schema.properties : {}).find(([, each]) =>
    isStandardSchema(each),
  );
  if (libraryProperty) return `properties.${libraryProperty[0]} is a library's schema inside a plain one; use one kind`;
  const faults = schemaFaults(forValidator(schema), []).slice(0, MAX_PROBLEMS);
  return faults.map(({ path, message }) => `${pathText(path)} ${message}`).join("; ");
}
