/** What Claude Code calls the tools that have other names here. */
const RENAMED = new Map([
  ["read", "read_file"],
  ["write", "write_file"],
  ["edit", "edit_file"],
  ["multiedit", "edit_file"],
  ["grep", "grep_files"],
  ["glob", "glob_files"],
  ["ls", "list_files"],
  ["bash", "execute"],
  ["webfetch", "web_fetch"],
  ["websearch", "web_search"],
  ["todowrite", "todo_write"],
  ["skill", "load_skill"],
  ["task", "agent_spawn"],
  ["agent", "agent_spawn"],
  ["askuserquestion", "ask_user"],
]);

/**
 * Belay's name for the tool that Claude Code calls `written`, or `undefined` if that is not one of its names. The result
 * may hold `*`.
 *
 * @example
 * translateToolName("Bash"); // "execute"
 * translateToolName("mcp__books"); // "books__*"
 */
export function translateToolName(written: string): string | undefined {
  const inServer = /^mcp__(.+)$/.exec(written)?.[1]?.replaceAll(".", "_");
  if (inServer) return inServer.includes("__") ? inServer : `${inServer}__*`;
  // In lower case, words such as "read" and "task" are likelier to name a user's own tool.
  return /^[A-Z]|^(bash|grep|glob)$/.test(written) ? RENAMED.get(written.toLowerCase()) : undefined;
}
