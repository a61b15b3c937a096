import { homedir } from "node:os";
import { posix } from "node:path";
import type { Subject } from "../../core/permissions.ts";
import { translateToolName } from "../../lib/tool-aliases.ts";
import { matchesRuns, matchesWildcards } from "../../lib/wildcards.ts";

export interface Rule {
  tool: string;
  pattern?: string;
}

export function parseRule(text: string): Rule | undefined {
  const match = /^([\w*.-]+)\s*(?:\((.+)\))?$/s.exec(text.trim());
  return match ? { tool: match[1]!, pattern: match[2] } : undefined;
}

/** In Claude Code, `Edit(path)` guards the path against every tool that writes, and `Read(path)` against searches too. */
const ALSO_RESTRICTED = new Map([
  ["edit_file", ["write_file"]],
  ["read_file", ["grep_files"]],
]);

type ProjectFolder = () => string | undefined;

/** There `/a` starts at the project, `//a` at the top of the disk, and `~/a` at the home folder. */
function translatePath(pattern: string, projectFolder: ProjectFolder): string {
  if (!/^[/~]\//.test(pattern)) return pattern.replace(/^\//, "./");
  if (pattern.startsWith("//**/")) return pattern.slice(2);
  const absolute = pattern.startsWith("~") ? posix.join(homedir(), pattern.slice(1)) : pattern.slice(1);
  const folder = projectFolder();
  return folder && absolute.startsWith(`${folder}/`) ? `.${absolute.slice(folder.length)}` : pattern;
}

/** Belay's patterns for one that is written for Claude Code's name of `tool`. */
function translatePattern(tool: string, pattern: string, restricts: boolean, projectFolder: ProjectFolder): string[] {
  if (tool === "execute") return [pattern, pattern.replace(/:\*$/, " *")];
  if (tool !== "web_fetch") return [translatePath(pattern, projectFolder)];
  const domain = /^domain:(.+)$/.exec(pattern)?.[1]?.toLowerCase();
  // A star in a domain would also match a slash, and so allow other domains.
  if (!domain || (domain.includes("*") && !restricts)) return [pattern];
  return ["http", "https"].flatMap((scheme) => [`${scheme}://${domain}/*`, `${scheme}://${domain}:*`]);
}

/** What a rule in Claude Code's names means here; nothing for any other rule. `restricts`: it denies or asks. */
export function translateRule(
  { tool: written, pattern }: Rule,
  restricts: boolean,
  projectFolder: ProjectFolder,
): Rule[] {
  const tool = translateToolName(written);
  if (!tool) return [];
  if (pattern === undefined) return [{ tool }];
  const tools = [tool, ...((restricts && ALSO_RESTRICTED.get(tool)) || [])];
  const patterns = translatePattern(tool, pattern, restricts, projectFolder);
  return tools.flatMap((name) => patterns.map((each) => ({ tool: name, pattern: each })));
}

const matchesPath = (pattern: string, path: string) =>
  matchesRuns(pattern.replace(/^\.\//, "").replace(/\/$/, "/**").split("/"), path.split("/"), "**", matchesWildcards);

/** `git status *` also matches `git status` with no arguments. */
const matchesCommand = (pattern: string, text: string) =>
  matchesWildcards(pattern, text) || (pattern.endsWith(" *") && matchesWildcards(pattern.slice(0, -2), text));

const rulesForTool = (rules: Rule[], tool: string) => rules.filter((rule) => matchesWildcards(rule.tool, tool));

export const hasPattern = (rules: Rule[], tool: string): boolean =>
  rulesForTool(rules, tool).some((rule) => rule.pattern);

/**
 * Finds a deny or ask rule for the call. When in doubt it matches: any one text or alias is enough, paths ignore case,
 * and a pattern with no slash matches in every folder.
 */
export function findMatchingRule(rules: Rule[], tool: string, subject: Subject | undefined): Rule | undefined {
  const texts = [...(subject?.texts ?? []), ...(subject?.aliases ?? [])];
  return rulesForTool(rules, tool).find(({ pattern }) => {
    if (pattern === undefined) return true;
    if (!subject?.paths) return texts.some((text) => matchesCommand(pattern, text));
    const anywhere = pattern.includes("/") ? pattern : `**/${pattern}`;
    return texts.some((text) => matchesPath(anywhere.toLowerCase(), text.toLowerCase()));
  });
}

/** Whether allow rules permit the call. When in doubt they do not: every text of the subject must match a rule. */
export function isAllowedBy(rules: Rule[], tool: string, subject: Subject | undefined): boolean {
  const patterns = rulesForTool(rules, tool).map(({ pattern }) => pattern);
  if (patterns.includes(undefined)) return true;
  if (!subject?.texts.length || subject.opaque) return false;
  const { paths, sameAs } = subject;
  if (sameAs?.length && sameAs.every((call) => isAllowedBy(rules, call.tool, { texts: [call.text], paths })))
    return true;
  const matches = paths ? matchesPath : matchesCommand;
  return subject.texts.every((text) => patterns.some((pattern) => matches(pattern!, text)));
}
