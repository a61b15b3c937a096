import { posix } from "node:path";
import type { ToolContext } from "../../core/context.ts";
import type { ToolCall } from "../../core/message.ts";
import type { Subject } from "../../core/permissions.ts";
import type { Effect, Tool } from "../../core/tool.ts";
import { fingerprint } from "../../session/fingerprint.ts";
import { permissionsOf } from "../create-run.ts";
import type { Run } from "../run.ts";
import { catches, covers, hasPattern, parseRule, type Rule } from "./rules.ts";

/** `subject` is what `remember` would allow from then on. */
export type Verdict = { do: "run" } | { do: "deny"; reason: string } | { do: "ask"; subject?: string };

export function effectOf(tool: Tool, args: unknown): Effect {
  return (typeof tool.effect === "function" ? tool.effect(args) : tool.effect) ?? "write";
}

function isReadOnly(tool: Tool, args: unknown): boolean {
  if (typeof tool.readOnly === "function") return tool.readOnly(args);
  return tool.readOnly ?? (tool.question || effectOf(tool, args) === "read");
}

const parse = (texts: string[] = []): Rule[] => texts.flatMap((text) => parseRule(text) ?? []);

/** A tool that names no subject is matched by its `command` or `path` argument. */
async function subjectOf(tool: Tool, call: ToolCall, args: unknown, ctx: ToolContext): Promise<Subject | undefined> {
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
  const plain = posix.normalize(path.replaceAll("\\", "/"));
  return { texts: [plain], paths: true, opaque: plain.startsWith("../") };
}

/** Judges the final call, after all middleware. `args` are its arguments as the tool's schema gave them back. */
export async function authorize(
  run: Run,
  tool: Tool,
  call: ToolCall,
  args: unknown,
  ctx: ToolContext,
): Promise<Verdict> {
  const { mode = "default", ...lists } = permissionsOf(run);
  const [deny, ask, allow] = [parse(lists.deny), parse(lists.ask), parse(lists.allow)];
  let found: Promise<Subject | undefined> | undefined;
  const subject = () => {
    found ??= subjectOf(tool, call, args, ctx);
    return found;
  };
  const subjectFor = (rules: Rule[]) => (hasPattern(rules, tool.name) ? subject() : undefined);

  const denial = deny.length ? catches(deny, tool.name, await subjectFor(deny)) : undefined;
  if (denial)
    return { do: "deny", reason: `the rule ${denial.tool}${denial.pattern ? `(${denial.pattern})` : ""} denies it` };
  const readOnly = isReadOnly(tool, args);
  for (const plugin of run.definition.plugins) {
    const reason = plugin.guard && (await plugin.guard({ ...call, readOnly, external: !tool.run }, ctx));
    if (reason) return { do: "deny", reason };
  }
  if (mode === "bypass") return { do: "run" };
  if (mode === "explore" && !readOnly) return { do: "deny", reason: "only reading is allowed in explore mode" };

  if (!(ask.length && catches(ask, tool.name, await subjectFor(ask)))) {
    if (!tool.approval || covers(allow, tool.name, await subjectFor(allow))) return { do: "run" };
    if (typeof tool.approval === "function" && !(await tool.approval(args, ctx))) return { do: "run" };
  }

  // What a person has said to remember is more recent and more specific than an ask rule, so it wins.
  const exact = await subject();
  const key = exact && fingerprint(exact.opaque ? call.args : exact.texts);
  const { remembered, heritage } = run.journal.control;
  const known = [...remembered, ...(heritage?.remembered ?? [])];
  const ownRules = parse(known.flatMap((each) => ("rule" in each ? [each.rule] : [])));
  const isKnown = known.some((each) => "tool" in each && each.tool === tool.name && each.subject === key);
  if (isKnown || covers(ownRules, tool.name, exact)) return { do: "run" };
  return mode === "dontAsk"
    ? { do: "deny", reason: "it needs approval, and nobody can be asked" }
    : { do: "ask", subject: key };
}
