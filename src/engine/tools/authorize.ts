import { posix } from "node:path";
import type { ToolContext } from "../../core/context.ts";
import type { ToolCall } from "../../core/message.ts";
import type { Subject } from "../../core/permissions.ts";
import type { Effect, Tool } from "../../core/tool.ts";
import { fingerprint } from "../../session/fingerprint.ts";
import { permissionsOf } from "../create-run.ts";
import type { Run } from "../run.ts";
import { type ApprovalTerms, approvalPolicy, requiredRoles } from "./approval.ts";
import { findMatchingRule, hasPattern, isAllowedBy, parseRule, type Rule, translateRule } from "./rules.ts";

/** `subject` is the fingerprint of what an approval with `remember` would allow. */
export type Decision =
  { do: "run" } | { do: "deny"; reason: string } | ({ do: "ask"; subject?: string } & ApprovalTerms);

/** What rules read of a tool. */
type RuledTool = Pick<Tool, "name" | "subject" | "restrictedAs">;

export function effectOf(tool: Tool, args: unknown): Effect {
  return (typeof tool.effect === "function" ? tool.effect(args) : tool.effect) ?? "write";
}

function isReadOnly(tool: Tool, args: unknown): boolean {
  if (typeof tool.readOnly === "function") return tool.readOnly(args);
  return tool.readOnly ?? (tool.question || effectOf(tool, args) === "read");
}

/** A name of Claude Code's also stands for Belay's tool, unless the agent has a tool of its own with that name. */
function parseRules({ definition, ctx }: Run, texts: string[] = [], { restricts = false } = {}): Rule[] {
  const isOwnTool = (name: string) =>
    [definition, ...definition.plugins].some(({ tools }) => tools?.some((tool) => tool.name === name));
  const projectFolder = () =>
    definition.plugins.some((plugin) => plugin.workspace) ? ctx.workspace.project?.folder : undefined;
  return texts.flatMap((text) => {
    const rule = parseRule(text);
    if (!rule) return [];
    const translated = translateRule(rule, restricts, projectFolder);
    return translated.length && isOwnTool(rule.tool) ? [rule] : [rule, ...translated];
  });
}

/** A tool that names no subject is matched by its `command` or `path` argument. */
async function subjectOf(
  tool: RuledTool,
  call: ToolCall,
  args: unknown,
  ctx: ToolContext,
): Promise<Subject | undefined> {
  if (tool.subject) {
    const subject = await tool.subject(args, ctx);
    return typeof subject === "string" ? { texts: [subject] } : subject;
  }
  const { command, path } = call.args;
  if (typeof command === "string") {
    return {
      texts: [command],
      aliases: command.split(/[;&|\n`()]+/).map((part) => part.trim()),
      opaque: /[;&|\n`$<>]/.test(command),
    };
  }
  if (typeof path !== "string") return undefined;
  const normalized = posix.normalize(path.replaceAll("\\", "/"));
  return { texts: [normalized], paths: true, opaque: normalized.startsWith("../") };
}

/** The deny or ask rule for a call. A subject can be slow to compute, so only a rule with a pattern asks for it. */
async function findRestriction(
  rules: Rule[],
  tool: RuledTool,
  subject: () => Promise<Subject | undefined>,
): Promise<Rule | undefined> {
  for (const name of [tool.name, ...(tool.restrictedAs ?? [])]) {
    const rule = findMatchingRule(rules, name, hasPattern(rules, name) ? await subject() : undefined);
    if (rule) return rule;
  }
  return undefined;
}

/** A tool that waits for a role, and whose work this call would do. */
async function findToolWithRole(
  { definition }: Run,
  { restrictedAs }: Tool,
  subject: () => Promise<Subject | undefined>,
): Promise<Tool | undefined> {
  for (const other of [definition, ...definition.plugins].flatMap(({ tools }) => tools ?? [])) {
    if (!restrictedAs?.includes(other.name) || !approvalPolicy(other)?.by) continue;
    if ((await subject())?.sameAs?.some(({ tool }) => tool === other.name)) return other;
  }
  return undefined;
}

export async function isDeniedByRule(
  run: Run,
  tool: RuledTool,
  call: ToolCall,
  ctx: ToolContext,
  { patternsOnly = false } = {},
): Promise<boolean> {
  const all = parseRules(run, permissionsOf(run).deny, { restricts: true });
  const deny = patternsOnly ? all.filter(({ pattern }) => pattern) : all;
  return (await findRestriction(deny, tool, () => subjectOf(tool, call, call.args, ctx))) !== undefined;
}

/**
 * Decides whether a call runs, is denied or needs approval. It is called after all middleware, and `args` are the
 * validated arguments.
 */
export async function authorize(
  run: Run,
  tool: Tool,
  call: ToolCall,
  args: unknown,
  ctx: ToolContext,
): Promise<Decision> {
  const { mode = "default", ...lists } = permissionsOf(run);
  const deny = parseRules(run, lists.deny, { restricts: true });
  const ask = parseRules(run, lists.ask, { restricts: true });
  const allow = parseRules(run, lists.allow);
  let cachedSubject: Promise<Subject | undefined> | undefined;
  const subject = () => {
    cachedSubject ??= subjectOf(tool, call, args, ctx);
    return cachedSubject;
  };

  const denial = deny.length ? await findRestriction(deny, tool, subject) : undefined;
  if (denial)
    return { do: "deny", reason: `the rule ${denial.tool}${denial.pattern ? `(${denial.pattern})` : ""} denies it` };
  const readOnly = isReadOnly(tool, args);
  for (const plugin of run.definition.plugins) {
    const reason = plugin.guard && (await plugin.guard({ ...call, readOnly, external: !tool.run }, ctx));
    if (reason) return { do: "deny", reason };
  }
  if (mode === "explore" && !readOnly) return { do: "deny", reason: "only reading is allowed in explore mode" };

  const policy = approvalPolicy(tool);
  const askOrDeny = (terms: Omit<Extract<Decision, { do: "ask" }>, "do">): Decision =>
    mode === "dontAsk"
      ? { do: "deny", reason: "it needs approval, and nobody can be asked" }
      : { do: "ask", expiresMs: policy?.expiresMs, ...terms };
  // Before `bypass`, allow rules and remembered approvals, because none of them can stand for another person.
  const by = policy?.by && (await requiredRoles(tool, args, ctx));
  if (by) return askOrDeny({ by });
  const withRole = tool.restrictedAs && !policy?.by && (await findToolWithRole(run, tool, subject));
  if (withRole) return { do: "deny", reason: `${withRole.name} needs approval by a role, so use that tool` };
  if (mode === "bypass") return { do: "run" };

  const askRule = ask.length ? await findRestriction(ask, tool, subject) : undefined;
  if (!askRule) {
    if (!policy || policy.by) return { do: "run" };
    const needsSubject = tool.restrictedAs || hasPattern(allow, tool.name);
    if (isAllowedBy(allow, tool.name, needsSubject ? await subject() : undefined)) return { do: "run" };
    if (policy.when && !(await policy.when.call(tool, args, ctx))) return { do: "run" };
  }

  // A remembered approval is more recent and more specific than an ask rule, so it wins.
  const callSubject = await subject();
  const key = callSubject && fingerprint(callSubject.opaque ? call.args : callSubject.texts);
  const { remembered, heritage } = run.journal.control;
  const allRemembered = [...remembered, ...(heritage?.remembered ?? [])];
  const rememberedRules = parseRules(
    run,
    allRemembered.flatMap((each) => ("rule" in each ? [each.rule] : [])),
  );
  const isRemembered = allRemembered.some((each) => "tool" in each && each.tool === tool.name && each.subject === key);
  if (isRemembered || isAllowedBy(rememberedRules, tool.name, callSubject)) return { do: "run" };
  return askOrDeny({ subject: key });
}
