import type { ToolCall } from "../../kit.ts";

const PATCHED_PATH = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$/gim;

/** The files that a call of a file tool changes, and it changes nothing else. It is empty for any other tool. */
export function namedPaths(tool: string, { path, patch }: ToolCall["args"]): string[] {
  if ((tool === "write_file" || tool === "edit_file") && typeof path === "string") return [path];
  if (tool !== "apply_patch" || typeof patch !== "string") return [];
  return [...patch.matchAll(PATCHED_PATH)].map((match) => match[1]!.trim());
}
