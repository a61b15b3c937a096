import { createContext, Script } from "node:vm";
import type { OutputUnit, Schema, SchemaDraft } from "@cfworker/json-schema";
import { canonicalJson, type JsonSchema } from "../../core/json.ts";

/** Says how a value breaks the schema. The list is empty if it fits. */
export type Validator = (value: unknown) => Pick<OutputUnit, "keyword" | "instanceLocation" | "error">[];

/** A check may take this much CPU, and one more millisecond for each `CHARS_PER_MS` of the value's JSON. */
const BASE_MS = 100;
const CHARS_PER_MS = 1000;
/** A schema that is this short and has none of these keywords is always quick to check. */
const SHORT_SCHEMA_CHARS = 4000;
const COSTLY_KEYWORDS = /"(pattern|patternProperties|format|uniqueItems|\$ref|\$recursiveRef)":/;

const TOO_SLOW = {
  keyword: "time",
  instanceLocation: "#",
  error: "The check against the schema took too long. Give shorter values, or simplify its patterns and references.",
};

const NativeRegExp = RegExp;
const callWork = new Script("work()");
let workContext: { work?(): unknown } | undefined;

/** Runs `work`, and returns `undefined` if it was stopped. Only a script's timeout can stop a running RegExp. */
function withinCpuLimit<T>(limitMs: number, work: () => T): T | undefined {
  workContext ??= createContext();
  workContext.work = work;
  const started = process.cpuUsage();
  try {
    for (let timeout = limitMs; ; timeout *= 2) {
      try {
        return callWork.runInContext(workContext, { timeout });
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      }
      // The timeout is by the clock. On a busy machine it can pass before the work has had its CPU.
      const { user, system } = process.cpuUsage(started);
      if ((user + system) / 1000 > limitMs * 0.8) return undefined;
    }
  } finally {
    workContext.work = undefined;
  }
}

type Pattern = Pick<RegExp, "test">;

/** Compiles patterns for RE2, which runs in linear time. One that RE2 lacks, such as a lookahead, stays native. */
async function linearPatterns(): Promise<(source: string) => Pattern> {
  const { RE2JS } = await import("re2js");
  const compiled = new Map<string, Pattern>();

  function compile(source: string): Pattern {
    const native = new NativeRegExp(source, "u");
    try {
      return RE2JS.compile(RE2JS.translateRegExp(native));
    } catch {
      return native;
    }
  }

  return (source) => {
    if (!compiled.has(source)) compiled.set(source, compile(source));
    return compiled.get(source)!;
  };
}

/**
 * The library calls `new RegExp(pattern, "u")`, and has no option for another engine. So the global is replaced while
 * it runs. `work` is synchronous, so no other code sees the change.
 */
function withPatterns<T>(patternFor: (source: string) => Pattern, work: () => T): T {
  globalThis.RegExp = new Proxy(NativeRegExp, {
    construct: (_, [source, flags]) => (flags === "u" ? patternFor(source) : new NativeRegExp(source, flags)),
  });
  try {
    return work();
  } finally {
    globalThis.RegExp = NativeRegExp;
  }
}

/** Whether any list inside `value` holds the same item twice. */
function hasRepeats(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (Array.isArray(value) && new Set(value.map(canonicalJson)).size < value.length) return true;
  return Object.values(value).some(hasRepeats);
}

/** A validator whose time grows only with the size of the value, whoever wrote the schema. It changes `schema`. */
export async function createValidator(schema: JsonSchema, draft: SchemaDraft = "2020-12"): Promise<Validator> {
  const { dereference, validate } = await import("@cfworker/json-schema");
  const text = JSON.stringify(schema);
  let index: { lookup: ReturnType<typeof dereference>; uniqueLists: Schema[] } | undefined;

  function check(value: unknown): OutputUnit[] {
    if (!index) {
      const lookup = dereference(schema);
      index = { lookup, uniqueLists: Object.values(lookup as Record<string, Schema>).filter((s) => s.uniqueItems) };
    }
    // The library compares every pair of items, so it is asked only when there is a repeat to find.
    const uniqueItems = index.uniqueLists.length > 0 && hasRepeats(value);
    for (const list of index.uniqueLists) list.uniqueItems = uniqueItems;
    return validate(value, schema, draft, index.lookup, false).errors;
  }

  if (text.length <= SHORT_SCHEMA_CHARS && !COSTLY_KEYWORDS.test(text)) return check;
  const patternFor = /"pattern(Properties)?":/.test(text) ? await linearPatterns() : undefined;
  return (value) => {
    const limitMs = BASE_MS + Math.ceil((JSON.stringify(value)?.length ?? 0) / CHARS_PER_MS);
    const run = () => withinCpuLimit(limitMs, () => check(value));
    return (patternFor ? withPatterns(patternFor, run) : run()) ?? [TOO_SLOW];
  };
}
