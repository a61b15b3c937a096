import type { Problem } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import type { Check, Path } from "../check.ts";
import { compiles } from "./usable.ts";

const TYPES: unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const MAPS = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const LISTS = ["allOf", "anyOf", "oneOf", "prefixItems"];
const SINGLES = ["not", "if", "then", "else", "contains", "propertyNames", "additionalProperties", "additionalItems"];
/** These judge the same value as the schema that holds them, so a loop of them never ends. */
const IN_PLACE: unknown[] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"];

type Node = Record<string, unknown>;

/** The schemas directly inside a schema, each with its path. */
export function partsOf(node: Node): [Path, unknown][] {
  return Object.entries(node).flatMap(([key, value]): [Path, unknown][] => {
    const isList = Array.isArray(value) && (LISTS.includes(key) || key === "items");
    if (isList) return value.map((each, index) => [[key, index], each]);
    if (MAPS.includes(key) && isRecord(value)) return Object.entries(value).map(([name, each]) => [[key, name], each]);
    return SINGLES.includes(key) || key === "items" ? [[[key], value]] : [];
  });
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const isPattern = (source: unknown) => typeof source === "string" && compiles(source);

function pointedAt(root: unknown, reference: unknown): unknown {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  const steps = attempt(() => decodeURIComponent(reference).split("/").slice(1));
  return steps?.reduce((node: unknown, step) => {
    const name = step.replaceAll("~1", "/").replaceAll("~0", "~");
    return Object.hasOwn(Object(node), name) ? (node as Node)[name] : undefined;
  }, root);
}

/** The faults of a caller's JSON Schema that would otherwise show only once a model has answered. */
export const schemaFaults: Check = (root, rootPath) => {
  const problems: Problem[] = [];
  // With ids or anchors a reference may mean more than a pointer does, and is left to the validator.
  const named = /"\$(id|anchor)":"/.test(JSON.stringify(root));
  const visits = new Map<unknown, "open" | "done">();

  function loops(node: unknown, depth = 0): boolean {
    if (!isRecord(node) || visits.get(node) === "done") return false;
    if (visits.has(node) || depth > 100) return true;
    visits.set(node, "open");
    const same = partsOf(node).flatMap(([[key], part]) => (IN_PLACE.includes(key) ? [part] : []));
    const found = [pointedAt(root, node.$ref), ...same].some((each) => loops(each, depth + 1));
    visits.set(node, "done");
    return found;
  }

  function visit(node: unknown, path: Path): void {
    if (!isRecord(node)) {
      if (typeof node !== "boolean") problems.push({ path, message: "must be a JSON Schema" });
      return;
    }
    const must = (key: string, what: string, holds: (value: unknown) => boolean) => {
      if (node[key] !== undefined && !holds(node[key]))
        problems.push({ path: [...path, key], message: `must ${what}` });
    };
    must("type", `be one of ${TYPES.join(", ")}`, (type) => [type].flat().every((each) => TYPES.includes(each)));
    for (const key of ["required", "enum", ...LISTS]) must(key, "be a list", Array.isArray);
    for (const key of MAPS) must(key, "be an object", isRecord);
    must("pattern", "be a regular expression, in Unicode mode", isPattern);
    must("patternProperties", "have regular expressions as keys", (map) => Object.keys(Object(map)).every(isPattern));
    must("$ref", "point into this schema", (reference) => named || pointedAt(root, reference) !== undefined);
    must("$ref", "not lead back to itself", () => named || !loops(node));
    for (const [steps, part] of partsOf(node)) visit(part, [...path, ...steps]);
  }

  visit(root, rootPath);
  return problems;
};
