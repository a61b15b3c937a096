import { findMatchingRule, parseRule, type Rule, translateRule } from "../../engine/tools/rules.ts";

const READING_TOOLS = ["read_file", "grep_files", "glob_files", "list_files"];

/** Deny or ask rules, with those in Claude Code's names translated. */
export function parseRestrictions(texts: string[] = [], project?: string): Rule[] {
  return texts
    .flatMap((text) => parseRule(text) ?? [])
    .flatMap((rule) => [rule, ...translateRule(rule, true, () => project)]);
}

/** Whether one of these rules keeps a file tool from reading a path, as it really is or as it was spelled. */
export function restrictsReading(
  texts: string[] | undefined,
  real: string,
  spelled: string,
  project?: string,
): boolean {
  const rules = parseRestrictions(texts, project);
  const subject = { texts: [real || "."], aliases: [spelled || "."], paths: true };
  return READING_TOOLS.some((tool) => findMatchingRule(rules, tool, subject));
}
