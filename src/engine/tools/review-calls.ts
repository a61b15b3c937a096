import { canonicalJson, copyJson } from "../../core/json.ts";
import type { Tool } from "../../core/tool.ts";
import type { ReplyFact, Target } from "../../session/facts.ts";
import type { Run } from "../run.ts";
import { type Coerced, coerce } from "../schema/coerce.ts";
import { ARGUMENT_CORRECTIONS, chooseReading, needsReading, type ReportCorrection } from "../schema/read-value.ts";
import { schemaForModel, validate } from "../schema/validate.ts";
import { effectOf } from "./authorize.ts";

async function coerceArguments(tool: Tool, args: Target["args"]): Promise<Coerced> {
  try {
    return coerce(await schemaForModel(tool.input), args);
  } catch {
    // A hidden tool may have a schema with no JSON Schema. Its arguments are still validated.
    return { value: args, unknown: [], longIntegers: [] };
  }
}

/** The arguments that a strict tool lacks. Those that a middleware added or took away are not the model's mistake. */
export async function unknownArguments(tool: Tool, fromModel: Target["args"], passed: Target["args"]) {
  const { unknown } = await coerceArguments(tool, passed);
  if (!unknown.length) return unknown;
  const modelsOwn = new Set((await coerceArguments(tool, fromModel)).unknown);
  return unknown.filter((path) => modelsOwn.has(path));
}

async function isWrite(tool: Tool, args: Target["args"]): Promise<boolean> {
  try {
    const checked = await validate(tool.input, copyJson(args));
    return checked.ok && !tool.question && effectOf(tool, checked.value) === "write";
  } catch {
    // The call fails in the same way when it runs, and the model is told then.
    return false;
  }
}

/**
 * Adds to a reply's fact how each call is to be read: its coerced arguments, why it is refused, or that it repeats a
 * write. They are logged with the reply, so middleware, permissions, events and a run after a crash all see the same.
 */
export async function reviewCalls(run: Run, tools: Map<string, Tool>, fact: ReplyFact): Promise<void> {
  const calls = fact.message.toolCalls ?? [];
  const report: ReportCorrection = (kind) =>
    run.services.reportCorrection({ model: fact.model, kind, message: ARGUMENT_CORRECTIONS[kind] });
  const seen = new Set<string>();

  for (const call of calls) {
    if (fact.unreadable?.[call.id]) {
      if (fact.finishReason !== "refusal") report("unreadable_arguments");
      continue;
    }
    let { name, args } = fact.targets?.[call.id] ?? call;
    const tool = tools.get(name);
    if (!tool) continue;

    const coerced = await coerceArguments(tool, args);
    if (tool.strict && coerced.unknown.length) report("unknown_argument");
    if (needsReading(args, coerced)) {
      const check = (value: unknown) => validate(tool.input, copyJson(value));
      const { value, problems } = await chooseReading(args, coerced, check, report);
      if (problems) {
        fact.unreadable = { ...fact.unreadable, [call.id]: problems };
        continue;
      }
      if (value !== args) {
        args = value as Target["args"];
        fact.targets = { ...fact.targets, [call.id]: { name, args } };
      }
    }

    if (calls.length === 1 || tool.effect === "read" || tool.effect === "idempotent") continue;
    const key = canonicalJson([name, args]);
    if (seen.has(key) && (await isWrite(tool, args))) {
      fact.repeats ??= [];
      fact.repeats.push(call.id);
    }
    seen.add(key);
  }
  if (fact.repeats) report("repeated_write");
}
