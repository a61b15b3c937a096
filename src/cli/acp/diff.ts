import { resolve } from "node:path";
import type { Diff } from "@agentclientprotocol/sdk";
import type { ToolCall } from "../../core/message.ts";
import type { Workspace } from "../../core/workspace.ts";

export type FileDiff = Diff & { type: "diff" };

/** The change that a call of `write_file` or `edit_file` would make. Read it before the call runs. */
export async function readDiff(
  { name, args }: Pick<ToolCall, "name" | "args">,
  { project }: Workspace,
): Promise<FileDiff | undefined> {
  const has = (...names: string[]) => names.every((each) => typeof args[each] === "string");
  if (!project?.folder || !has("path")) return undefined;
  const path = resolve(project.folder, args.path);
  if (name === "edit_file" && has("old_string", "new_string")) {
    return { type: "diff", path, oldText: args.old_string, newText: args.new_string };
  }
  if (name !== "write_file" || !has("content")) return undefined;
  return { type: "diff", path, oldText: await project.read(args.path).catch(() => null), newText: args.content };
}
