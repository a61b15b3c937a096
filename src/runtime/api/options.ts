import type { AgentOptions, VariantOptions } from "../../core/agent.ts";
import { messageOf, type Problem } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { PERMISSION_MODES } from "../../core/permissions.ts";
import type { Plugin } from "../../core/plugin.ts";
import { isStandardSchema } from "../../core/schema.ts";
import { EFFECTS, TOOL_NAME, type Tool } from "../../core/tool.ts";
import type { Definition } from "../../engine/run.ts";
import { jsonSchemaOf } from "../../engine/schema/validate.ts";
import { parseRule } from "../../engine/tools/rules.ts";
import {
  anything,
  type Check,
  callable,
  expecting,
  fields,
  filledText,
  flag,
  id,
  listOf,
  MAX_DELAY_MS,
  mapOf,
  oneOf,
  positive,
  switchable,
  text,
  whole,
} from "../../lib/check.ts";
import { someRoles } from "../../lib/check-auth.ts";
import { withoutUndefined } from "../../lib/without-undefined.ts";
import { checkCredentialSettings } from "../credentials/user-credentials.ts";
import { checkNotify } from "../outbox/notices.ts";
import { checkQuota } from "../spend/quota.ts";
import { contextSourcesOf, nameClashes } from "./plugin-names.ts";

const orFunction =
  (check: Check): Check =>
  (value, path) =>
    typeof value === "function" ? [] : check(value, path);

/** A list in which no two items have the same name. */
function uniquelyNamed(item: Check): Check {
  return (value, path) => {
    const problems = listOf(item)(value, path);
    const seen = new Set<string>();
    for (const [index, each] of (Array.isArray(value) ? value : []).entries()) {
      const name = each?.name;
      if (typeof name !== "string") continue;
      if (seen.has(name))
        problems.push({ path: [...path, index], message: `is a second one named ${name}; rename or remove it` });
      seen.add(name);
    }
    return problems;
  };
}

export const checkToolName = expecting(
  "1 to 64 letters, digits, _ or -",
  (value) => typeof value === "string" && TOOL_NAME.test(value),
);
export const checkSchema = expecting(
  "a Standard Schema or a JSON Schema object",
  (value) => isStandardSchema(value) || isRecord(value),
);
export const checkRule = expecting(
  'a rule such as "name" or "name(pattern)"',
  (value) => typeof value === "string" && !!parseRule(value),
);

const tool = fields(
  {
    name: checkToolName,
    description: text,
    guide: text,
    input: checkSchema,
    run: callable,
    effect: orFunction(oneOf(...EFFECTS)),
    reconcile: callable,
    precheck: callable,
    approval: orFunction(switchable(fields({ when: callable, by: someRoles, expiresMs: whole(1) }))),
    timeoutMs: whole(1, MAX_DELAY_MS),
    background: expecting(
      "true, false or a number of milliseconds",
      (value) => typeof value === "boolean" || (Number.isSafeInteger(value) && (value as number) >= 0),
    ),
    parallel: flag,
    readOnly: orFunction(flag),
    subject: callable,
    restrictedAs: listOf(filledText),
    workflow: flag,
    strict: flag,
    deferred: flag,
    question: flag,
    redirect: callable,
  },
  { required: ["name", "description", "input"] },
);

const functionChecks = (...names: string[]) => Object.fromEntries(names.map((name) => [name, callable]));
const TURN_HOOKS = ["onAgent", "onReasoning", "onModelCall", "onActing", "onSystemPrompt", "onStateReady"];
const GUARDRAIL_HOOKS = ["onInput", "onOutput", "onToolResult"];
const hooks = { ...functionChecks(...TURN_HOOKS, ...GUARDRAIL_HOOKS), guardrailTimeoutMs: whole(1, MAX_DELAY_MS) };
/** A middleware may have other fields. But a function named `onSomething` that is not a hook is probably a typo. */
const middleware: Check = (value, path) => {
  const looksLikeHook = ([name, each]: [string, unknown]) =>
    name in hooks || (/^on[A-Z]/.test(name) && typeof each === "function");
  return fields(hooks)(isRecord(value) ? Object.fromEntries(Object.entries(value).filter(looksLikeHook)) : value, path);
};
const source = fields(
  { name: filledText, load: callable, parts: callable, every: oneOf("turn", "step"), maxTokens: whole(1) },
  { required: ["name", "load"] },
);
const listChecks = {
  tools: uniquelyNamed(tool),
  middleware: listOf(middleware),
  contextSources: uniquelyNamed(source),
};
const pluginFields = fields(
  {
    name: filledText,
    ...listChecks,
    ...functionChecks("start", "stop", "prepare", "arrangeTools", "guard", "beforeStep", "beforeCompaction"),
    ...functionChecks("afterCompaction", "startChild", "workspace", "eraseUser", "eraseSession", "maintain"),
    inherits: listOf(filledText),
    readsUploads: flag,
    jobs: mapOf(callable),
  },
  { required: ["name"], open: true },
);

/** The hooks among `names` that are put straight on a plugin, where they would never run. */
function strayHooksOf(plugin: unknown, names: string[]): string[] {
  if (!isRecord(plugin)) return [];
  // A plugin may list itself as its middleware, or call its own method from there.
  const layers = Array.isArray(plugin.middleware) ? plugin.middleware : [];
  return names.filter(
    (hook) => typeof plugin[hook] === "function" && !layers.some((layer) => isRecord(layer) && hook in layer),
  );
}

const strayHookAdvice = (hook: string) =>
  `is a middleware hook, which does not run on a plugin itself; write middleware: [{ ${hook} }]`;

const strayHooks: Check = (value, path) =>
  strayHooksOf(value, TURN_HOOKS).map((hook) => ({ path: [...path, hook], message: strayHookAdvice(hook) }));

/** These are not refused: in 0.1.0 they were no hooks, so a plugin may have a method of its own with such a name. */
export function strayGuardrailWarnings(plugin: Plugin): string[] {
  return strayHooksOf(plugin, GUARDRAIL_HOOKS).map(
    (hook) => `The plugin ${plugin.name}'s ${hook} ${strayHookAdvice(hook)}, or rename it if it is not meant as one.`,
  );
}

/** Catches `plugins: [todos]`, written for `plugins: [todos()]`. */
const plugin: Check = (value, path) =>
  typeof value === "function"
    ? [{ path, message: `must be an object, not a function; call it, as in ${value.name || "myPlugin"}()` }]
    : pluginFields(value, path);

const pluginList: Check = (value, path) => [
  ...uniquelyNamed(plugin)(value, path),
  ...(Array.isArray(value) ? [...listOf(strayHooks)(value, path), ...nameClashes(value, path)] : []),
];
const rules = listOf(checkRule);

export function variantChecks(model: Check): Record<keyof VariantOptions, Check> {
  return {
    model: orFunction(model),
    instructions: text,
    ...listChecks,
    locals: callable,
    permissions: fields({ mode: oneOf(...PERMISSION_MODES), allow: rules, ask: rules, deny: rules }),
    maxIters: whole(1),
    budget: fields({ tokens: positive, costUsd: positive, ms: positive }),
    retry: fields({ attempts: whole(1), baseDelayMs: whole(0, MAX_DELAY_MS), idleTimeoutMs: whole(1, MAX_DELAY_MS) }),
  };
}

export function agentChecks(model: Check, embedding: Check): Record<keyof AgentOptions, Check> {
  const notReserved = expecting('a name that does not end in "/jobs"', (value) => !String(value).endsWith("/jobs"));
  const isStore = (value: unknown) => isRecord(value) && typeof value.commit === "function";
  return {
    ...variantChecks(model),
    name: (value, path) => [...id(value, path), ...notReserved(value, path)],
    plugins: pluginList,
    store: expecting(
      '"memory", a SQLite path, a postgres:// URL or a Store',
      (value) => (typeof value === "string" && value !== "") || isStore(value),
    ),
    leaseMs: whole(100, MAX_DELAY_MS),
    worker: oneOf(true, false, "own"),
    concurrency: whole(1),
    concurrencyPerUser: whole(1),
    embedding,
    quota: fields({ user: orFunction(checkQuota), tenant: orFunction(checkQuota) }),
    notify: checkNotify,
    credentials: checkCredentialSettings,
    logger: fields(
      { ...functionChecks("debug", "info", "warn", "error"), level: anything },
      { required: ["debug", "info", "warn", "error"], open: true },
    ),
  };
}

/** Finds the problems that show only when the tools' schemas are converted to JSON Schema. */
export async function schemaProblems(options: Partial<AgentOptions> | undefined): Promise<Problem[]> {
  const problems = await toolProblems(options?.tools, []);
  for (const [index, each] of (Array.isArray(options?.plugins) ? options.plugins : []).entries()) {
    problems.push(...(await toolProblems(each?.tools, ["plugins", index])));
  }
  return problems;
}

async function toolProblems(tools: unknown, owner: Problem["path"]): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const [index, each] of (Array.isArray(tools) ? (tools as Tool[]) : []).entries()) {
    const path = [...owner, "tools", index, "input"];
    if (checkSchema(each?.input, path).length) continue;
    try {
      const schema = await jsonSchemaOf(each.input);
      if ((schema.type ?? "object") !== "object")
        problems.push({ path, message: `of ${each.name} must describe an object` });
      else if (Object.values(each.input).some(isStandardSchema) && !isStandardSchema(each.input)) {
        problems.push({ path, message: `of ${each.name} is a bare set of fields; wrap it, as in z.object({ … })` });
      }
    } catch (error) {
      problems.push({ path, message: `of ${each.name}: ${messageOf(error)}` });
    }
  }
  return problems;
}

/** Applies `over` to `base`. Objects are merged, and lists are replaced. */
export function mergeOptions<T extends VariantOptions>(base: T, over: VariantOptions): T {
  return {
    ...base,
    ...withoutUndefined(over),
    permissions: { ...base.permissions, ...withoutUndefined(over.permissions) },
    budget: { ...base.budget, ...withoutUndefined(over.budget) },
    retry: { ...base.retry, ...withoutUndefined(over.retry) },
  };
}

/** What the engine needs to run a turn: the options with their defaults, and the plugins' middleware and sources. */
export function definitionOf(options: AgentOptions): Definition {
  const { plugins = [] } = options;
  return {
    model: options.model,
    instructions: options.instructions ?? "",
    tools: [...(options.tools ?? [])],
    middleware: [options, ...plugins].flatMap((each) => each.middleware ?? []),
    contextSources: contextSourcesOf(options),
    locals: options.locals,
    permissions: withoutUndefined(options.permissions),
    maxIters: options.maxIters ?? 50,
    budget: withoutUndefined(options.budget),
    retry: {
      attempts: 4,
      baseDelayMs: 500,
      idleTimeoutMs: 120_000,
      ...withoutUndefined(options.retry),
      attemptsByDefault: options.retry?.attempts === undefined,
    },
    plugins,
  };
}
