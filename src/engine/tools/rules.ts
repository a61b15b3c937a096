import type { Subject } from "../../core/permissions.ts";
import { matchesRuns, matchesWildcards } from "../../lib/wildcards.ts";

export interface Rule {
  tool: string;
  pattern?: string;
}

export function parseRule(text: string): Rule | undefined {
  const match = /^([\w*.-]+)\s*(?:\((.+)\))?$/s.exec(text.trim());
  return match ? { tool: match[1]!, pattern: match[2] } : undefined;
}

const matchesPath = (pattern: string, path: string) =>
  matchesRuns(pattern.replace(/^\.\//, "").replace(/\/$/, "/**").split("/"), path.split("/"), "**", matchesWildcards);

/** `git status *` covers a bare `git status` too. */
const matchesCommand = (pattern: string, text: string) =>
  matchesWildcards(pattern, text) || (pattern.endsWith(" *") && matchesWildcards(pattern.slice(0, -2), text));

const forTool = (rules: Rule[], tool: string) => rules.filter((rule) => matchesWildcards(rule.tool, tool));

export const hasPattern = (rules: Rule[], tool: string): boolean => forTool(rules, tool).some((rule) => rule.pattern);

/** For deny and ask, which err toward matching: any text or alias, a path in any case, a bare file name in any folder. */
export function catches(rules: Rule[], tool: string, subject: Subject | undefined): Rule | undefined {
  const texts = [...(subject?.texts ?? []), ...(subject?.aliases ?? [])];
  return forTool(rules, tool).find(({ pattern }) => {
    if (pattern === undefined) return true;
    if (!subject?.paths) return texts.some((text) => matchesCommand(pattern, text));
    const anywhere = pattern.includes("/") ? pattern : `**/${pattern}`;
    return texts.some((text) => matchesPath(anywhere.toLowerCase(), text.toLowerCase()));
  });
}

/** For allow, which errs toward not matching: every text must be covered. */
export function covers(rules: Rule[], tool: string, subject: Subject | undefined): boolean {
  const patterns = forTool(rules, tool).map(({ pattern }) => pattern);
  if (patterns.includes(undefined)) return true;
  if (!subject?.texts.length || subject.opaque) return false;
  const matches = subject.paths ? matchesPath : matchesCommand;
  return subject.texts.every((text) => patterns.some((pattern) => matches(pattern!, text)));
}
