import { BelayError, type ErrorCode, type Problem } from "../core/errors.ts";
import { isRecord } from "../core/json.ts";
import { clip } from "./text.ts";

// Options are checked with these rather than with a schema library, whose loading would double the start-up time.

export type Path = Problem["path"];

/** Gives every problem of `value`, which was found at `path`. */
export type Check = (value: unknown, path: Path) => Problem[];

/** Strings are quoted only when short and plain, since a misplaced value may be a secret. */
function show(value: unknown): string {
  if (typeof value === "string") return /^[\p{L}\p{N} .]{0,16}$/u.test(value) ? `"${value}"` : "this text";
  if (Array.isArray(value)) return "a list";
  if (typeof value === "function") return "a function";
  return isRecord(value) ? "an object" : String(value);
}

/** A check from a test. `what` completes the message "must be …". */
export function expecting(what: string, test: (value: unknown) => boolean): Check {
  return (value, path) => {
    if (test(value)) return [];
    return [{ path, message: value === undefined ? `is required: ${what}` : `must be ${what}, not ${show(value)}` }];
  };
}

/** The longest delay that `setTimeout` accepts. */
export const MAX_DELAY_MS = 2 ** 31 - 1;

export const anything: Check = () => [];
export const text = expecting("text", (value) => typeof value === "string");
export const filledText = expecting("text that is not empty", (value) => typeof value === "string" && value !== "");
export const flag = expecting("true or false", (value) => typeof value === "boolean");
export const callable = expecting("a function", (value) => typeof value === "function");
export const positive = expecting("a number above 0", (value) => typeof value === "number" && value > 0);
export const id = expecting(
  "text of 1 to 256 characters",
  (value) => typeof value === "string" && value !== "" && value.length <= 512 && [...value].length <= 256,
);

export function whole(min: number, max?: number): Check {
  return expecting(
    max === undefined ? `a whole number of at least ${min}` : `a whole number from ${min} to ${max}`,
    (value) => Number.isInteger(value) && (value as number) >= min && (value as number) <= (max ?? Infinity),
  );
}

export function oneOf(...choices: readonly unknown[]): Check {
  const listed = choices.map((choice) => JSON.stringify(choice)).join(", ");
  return expecting(`one of ${listed}`, (value) => choices.includes(value));
}

export function listOf(item: Check): Check {
  const list = expecting("a list", Array.isArray);
  return (value, path) =>
    Array.isArray(value) ? value.flatMap((each, index) => item(each, [...path, index])) : list(value, path);
}

export function textOrListOf(part: Check, description = "text or a list of parts"): Check {
  const checkText = expecting(description, (value) => typeof value === "string");
  const checkList = listOf(part);
  return (value, path) => (Array.isArray(value) ? checkList : checkText)(value, path);
}

const record = expecting("an object", isRecord);

export function mapOf(item: Check): Check {
  return (value, path) =>
    isRecord(value) ? Object.entries(value).flatMap(([key, each]) => item(each, [...path, key])) : record(value, path);
}

/** An object whose fields are optional unless `required`. Unknown fields are problems unless it is `open`. */
export function fields(shape: Record<string, Check>, rules: { required?: string[]; open?: boolean } = {}): Check {
  const names = Object.keys(shape);
  return (value, path) => {
    if (!isRecord(value)) return record(value, path);
    const problems = Object.entries(shape).flatMap(([name, check]) =>
      value[name] !== undefined || rules.required?.includes(name) ? check(value[name], [...path, name]) : [],
    );
    if (rules.open) return problems;
    for (const name of Object.keys(value)) {
      if (Object.hasOwn(shape, name) || value[name] === undefined) continue;
      const near = closestName(name, names);
      const hint = near ? `did you mean ${near}?` : `the known ones are ${names.join(", ") || "none"}`;
      problems.push({ path: [...path, name], message: `is not a known option; ${hint}` });
    }
    return problems;
  };
}

/** `true`, `false`, or settings that pass `check`. */
export function switchable(check: Check): Check {
  const wrong = expecting("true, false or an object of settings", () => false);
  return (value, path) => (typeof value === "boolean" ? [] : isRecord(value) ? check(value, path) : wrong(value, path));
}

/**
 * The one of `names` that is closest in spelling to `typed`, if any is close.
 *
 * @example
 * closestName("prot", ["host", "port"]); // "port"
 */
export function closestName(typed: string, names: readonly string[]): string | undefined {
  if (typed.length > 64) return undefined;
  let best: string | undefined;
  let least = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const name of names) {
    const edits = editDistance(typed.toLowerCase(), name.toLowerCase());
    if (edits < least) [best, least] = [name, edits];
  }
  return best;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(row[j]! + (a[i] === b[j] ? 0 : 1), row[j + 1]! + 1, next[j]! + 1));
    }
    row = next;
  }
  return row[b.length]!;
}

export function pathText(path: Path): string {
  return path
    .map((step, index) => (typeof step === "number" ? `[${step}]` : `${index ? "." : ""}${clip(step, 80)}`))
    .join("");
}

const MOST_LISTED = 50;

/** Throws one error that lists every problem, if there are any. */
export function refuse(code: ErrorCode, heading: string, problems: Problem[]): void {
  if (!problems.length) return;
  const lines = problems.slice(0, MOST_LISTED).map(({ path, message }) => `\n- ${pathText(path)} ${message}`);
  if (problems.length > MOST_LISTED) lines.push(`\n- and ${problems.length - MOST_LISTED} more`);
  throw new BelayError(code, `${heading}:${lines.join("")}`, { problems });
}

/**
 * Whether the value is the text of a whole `http://` or `https://` URL.
 *
 * @example
 * const checkEndpoint = check.custom("an http or https URL", isHttpUrl);
 */
export const isHttpUrl = (value: unknown): value is string =>
  typeof value === "string" && /^https?:\/\//i.test(value) && URL.canParse(value);

export const httpUrl: Check = expecting("an http or https URL", isHttpUrl);
