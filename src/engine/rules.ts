import type { Subject } from "../core/permissions.ts";

export interface Rule {
  tool: string;
  pattern?: string;
}

export function parseRule(text: string): Rule | undefined {
  const match = /^([\w*.-]+)\s*(?:\((.+)\))?$/s.exec(text.trim());
  return match ? { tool: match[1]!, pattern: match[2] } : undefined;
}

/** Whether `items` is `pattern`, where a star stands for any run of items. Linear memory, and no backtracking stack. */
function matchesRuns<T>(
  pattern: ArrayLike<T>,
  items: ArrayLike<T>,
  star: T,
  same: (part: T, item: T) => boolean,
): boolean {
  let p = 0;
  let lastStar = -1;
  let retryAt = 0;
  for (let i = 0; i < items.length; ) {
    if (p < pattern.length && pattern[p] === star) {
      lastStar = p++;
      retryAt = i;
    } else if (p < pattern.length && same(pattern[p]!, items[i]!)) {
      p++;
      i++;
    } else if (lastStar >= 0) {
      p = lastStar + 1;
      i = ++retryAt;
    } else return false;
  }
  while (p < pattern.length && pattern[p] === star) p++;
  return p === pattern.length;
}

const matchesText = (pattern: string, text: string) => matchesRuns(pattern, text, "*", (a, b) => a === b);
const matchesPath = (pattern: string, path: string) =>
  matchesRuns(pattern.replace(/^\.\//, "").replace(/\/$/, "/**").split("/"), path.split("/"), "**", matchesText);

/** `git status *` covers a bare `git status` too. */
const matchesCommand = (pattern: string, text: string) =>
  matchesText(pattern, text) || (pattern.endsWith(" *") && matchesText(pattern.slice(0, -2), text));

const forTool = (rules: Rule[], tool: string) => rules.filter((rule) => matchesText(rule.tool, tool));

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
