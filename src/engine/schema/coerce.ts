import { isRecord, type JsonSchema } from "../../core/json.ts";
import { pathText } from "../../lib/check.ts";
import { isLongInteger, parseExactJson } from "../../lib/exact-json.ts";
import { sameItems } from "../../lib/same-items.ts";
import { clip } from "../../lib/text.ts";
import { allows, type Branch, branchesOf } from "./branches.ts";

/** A model's value as its schema means it. The lists hold paths, such as `items[0].id`. */
export interface Coerced {
  /** The given value itself, if nothing was changed. */
  value: unknown;
  /** Fields that the schema does not name. */
  unknown: string[];
  /** Integers beyond 2^53 in places that take no text. */
  longIntegers: string[];
}

interface Walk extends Omit<Coerced, "value"> {
  root: JsonSchema;
  path: (string | number)[];
}

const MAX_DEPTH = 64;

const currentPath = ({ path }: Walk) => clip(pathText(path), 100);
const anyAllows = (branches: Branch[], value: unknown) => branches.some((branch) => allows(branch, value));
const declares = ({ properties }: Branch, name: string) => isRecord(properties) && Object.hasOwn(properties, name);
const requiredBy = ({ required }: Branch) => (Array.isArray(required) ? required : []);

function fieldSchema(branch: Branch, name: string): unknown {
  if (declares(branch, name)) return branch.properties![name];
  return branch.patternProperties ? true : branch.additionalProperties;
}

function itemSchema({ prefixItems, items }: Branch, index: number): unknown {
  return prefixItems?.[index] ?? (Array.isArray(items) ? items[index] : items);
}

function innerBranches(branches: Branch[], schemaIn: (branch: Branch) => unknown, { root }: Walk): Branch[] {
  if (branches.length === 1) return branchesOf(schemaIn(branches[0]!), root);
  return [...new Set(branches.flatMap((branch) => branchesOf(schemaIn(branch), root)))];
}

/** For text in a place that takes none: the JSON value that it spells, if that is allowed there. */
function coerceText(text: string, branches: Branch[], walk: Walk): unknown {
  if (isLongInteger(text) && anyAllows(branches, Number(text))) walk.longIntegers.push(currentPath(walk));
  try {
    const parsed = parseExactJson(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
    return typeof parsed !== "string" && anyAllows(branches, parsed) ? parsed : text;
  } catch {
    return text;
  }
}

/** The members of a union that an object may be, going by its required fields and by tags such as `kind: "sea"`. */
function narrowUnion(object: Record<string, unknown>, branches: Branch[], walk: Walk): Branch[] {
  if (branches.length === 1) return branches;
  function fitsField(branch: Branch, name: string): boolean {
    if (!Object.hasOwn(object, name)) return false;
    const field = branchesOf(fieldSchema(branch, name), walk.root);
    const isTag = field.every((each) => each.const !== undefined || each.enum);
    return !isTag || anyAllows(field, object[name]);
  }
  const fitting = branches.filter((branch) => requiredBy(branch).every((name) => fitsField(branch, name)));
  return fitting.length ? fitting : branches;
}

function coerceObject(object: Record<string, unknown>, given: Branch[], walk: Walk): unknown {
  const branches = narrowUnion(object, given, walk);
  // A nested object that lists no fields is free-form. At the root, it is a tool that takes no arguments.
  const takesAnyField = branches.some(
    (branch) => branch.additionalProperties || branch.patternProperties || (!branch.properties && walk.path.length),
  );
  let result = object;
  for (const name of Object.keys(object)) {
    const value = object[name];
    const isDeclared = branches.some((branch) => declares(branch, name));
    const field = innerBranches(branches, (branch) => fieldSchema(branch, name), walk);
    walk.path.push(name);
    if (!isDeclared && !takesAnyField && value !== null) walk.unknown.push(currentPath(walk));
    const coerced = coerceValue(value, field, walk);
    walk.path.pop();

    const meansAbsent =
      value === null &&
      isDeclared &&
      !anyAllows(field, null) &&
      !branches.some((branch) => requiredBy(branch).includes(name));
    if (coerced === value && !meansAbsent) continue;
    if (result === object) result = { ...object };
    if (meansAbsent) delete result[name];
    else result[name] = coerced;
  }
  return result;
}

function coerceList(list: unknown[], branches: Branch[], walk: Walk): unknown[] {
  const result = list.map((item, index) => {
    const itemBranches = innerBranches(branches, (branch) => itemSchema(branch, index), walk);
    walk.path.push(index);
    const coerced = coerceValue(item, itemBranches, walk);
    walk.path.pop();
    return coerced;
  });
  return sameItems(result, list) ? list : result;
}

function coerceValue(given: unknown, branches: Branch[], walk: Walk): unknown {
  const value = typeof given === "string" && !anyAllows(branches, given) ? coerceText(given, branches, walk) : given;
  // Such a number was written with an exponent, and has been rounded already.
  if (isRoundedInteger(value) && !anyAllows(branches, 0.5)) walk.longIntegers.push(currentPath(walk));
  if (typeof value !== "object" || value === null || walk.path.length >= MAX_DEPTH) return value;
  const fitting = branches.filter((branch) => allows(branch, value));
  if (!fitting.length) return value;
  return isRecord(value) ? coerceObject(value, fitting, walk) : coerceList(value as unknown[], fitting, walk);
}

const isRoundedInteger = (value: unknown) => Number.isInteger(value) && !Number.isSafeInteger(value);

export function holdsRoundedInteger(value: unknown): boolean {
  return typeof value === "object" && value !== null
    ? Object.values(value).some(holdsRoundedInteger)
    : isRoundedInteger(value);
}

/**
 * Reads `"3"`, `"false"` and JSON text as the types that the schema asks for, and `null` in an optional field as absent.
 * A value that the schema allows as it is, in any member of a union, is never changed. This does not validate.
 */
export function coerce(schema: JsonSchema, given: unknown): Coerced {
  const walk: Walk = { root: schema, path: [], unknown: [], longIntegers: [] };
  const value = coerceValue(given, branchesOf(schema, schema), walk);
  return { value, unknown: walk.unknown, longIntegers: walk.longIntegers };
}
