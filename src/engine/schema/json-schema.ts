import { isRecord, type JsonSchema } from "../../core/json.ts";
import { isStandardSchema } from "../../core/schema.ts";
import { pathText } from "../../lib/check.ts";
import { schemaFaults } from "../../lib/json-schema/faults.ts";
import { compiles } from "../../lib/json-schema/usable.ts";

const MOST_FLAWS = 8;
const NOTES = /^(\$|x-|(title|description|default|examples)$)/;
const KEYWORDS =
  /^(type|\$ref|enum|const|required|items|not|if|pattern|(all|any|one)Of|(\w+P|p)roperties|m(in|ax)(imum|[A-Z]\w+))$/;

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

/** What is wrong with a plain JSON Schema, or `""`. It would otherwise enforce nothing, or fail every turn. */
export function flawsOf(schema: JsonSchema): string {
  const names = Object.keys(schema);
  if (!names.some((name) => KEYWORDS.test(name)) && names.some((name) => !NOTES.test(name)))
    return 'it is a bare set of fields; wrap it, as in { type: "object", properties: { … } } or z.object({ … })';
  const mixed = Object.entries(isRecord(schema.properties) ? schema.properties : {}).find(([, each]) =>
    isStandardSchema(each),
  );
  if (mixed) return `properties.${mixed[0]} is a library's schema inside a plain one; use one kind`;
  const faults = schemaFaults(enforceable(schema), []).slice(0, MOST_FLAWS);
  return faults.map(({ path, message }) => `${pathText(path)} ${message}`).join("; ");
}
