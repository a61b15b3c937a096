import { closestName, matchesWildcards, type ToolsFile, translateToolName, usableName } from "../../kit.ts";

/**
 * The tools for skills, subagents, planning and finding tools, which an `allow` list need not name. Those for background
 * commands exist only where `execute` does.
 */
const ALWAYS_ALLOWED =
  /^(load_skill|propose_skill|team|find_tools|use_tool|process_(output|stop)|(agent|task|plan)_(?!.*__).*)$/;
const BUILT_IN = /^((read|write|edit)_file|(grep|glob|list)_files|execute|web_(fetch|search)|todo_write|ask_user)$/;
/** What AgentScope calls a tool that has another name here. */
const RENAMED = new Map([["load_skill_through_path", "load_skill"]]);

type NameTest = (name: string) => boolean;

/** Returns a test of whether `file` keeps a tool. The tools of the MCP `servers` may be named without their prefix. */
export function createFilter(file: Pick<ToolsFile, "allow" | "deny">, servers: string[]): NameTest {
  const allowed = matcher(file.allow, servers);
  const denied = matcher(file.deny, servers);
  return (name) => !denied(name) && (file.allow.length === 0 || allowed(name) || ALWAYS_ALLOWED.test(name));
}

/**
 * Finds likely typos: entries that match no tool but are close to one. Other unmatched entries may be for tools that
 * this turn lacks.
 */
export function findTypos(file: ToolsFile, tools: string[]): { written: string; meant: string }[] {
  return [...file.deny, ...file.allow].flatMap((written) => {
    if (written.includes("*") || ALWAYS_ALLOWED.test(written) || BUILT_IN.test(written)) return [];
    const meant = !tools.some(matcher([written], Object.keys(file.mcpServers))) && closestName(written, tools);
    return meant ? [{ written, meant }] : [];
  });
}

function matcher(patterns: string[], servers: string[]): NameTest {
  const names = new Set<string>();
  const wildcards: string[] = [];
  for (const pattern of patterns.flatMap((written) => [written, translateToolName(written) ?? written])) {
    if (pattern.includes("*")) {
      wildcards.push(
        pattern
          .split("*")
          .map((piece) => usableName(piece).toLowerCase())
          .join("*"),
      );
      continue;
    }
    const name = RENAMED.get(pattern) ?? pattern;
    names.add(usableName(name).toLowerCase());
    // AgentScope gives a server's tools no prefix, so its files name them bare.
    if (BUILT_IN.test(name)) continue;
    for (const server of servers) names.add(usableName(`${server}__${name}`).toLowerCase());
  }
  return (name) => {
    const lower = name.toLowerCase();
    return names.has(lower) || wildcards.some((pattern) => matchesWildcards(pattern, lower));
  };
}
