import { hasCode, isBinary, type Tool } from "../../kit.ts";
import { environmentFor, pathSubject, writeNeedsApproval } from "./places.ts";
import { applyEdit, type Edit, withLf } from "./replace.ts";

const MAX_EDIT_BYTES = 32 * 1024 * 1024;

export const writeFile: Tool<{ path: string; content: string }> = {
  name: "write_file",
  description: "Create or overwrite a file, making its folders.",
  input: {
    type: "object",
    properties: { path: { type: "string" }, content: { type: "string" } },
    required: ["path", "content"],
  },
  strict: true,
  effect: "idempotent",
  subject: ({ path }, ctx) => pathSubject(path, ctx, true),
  approval: ({ path }, ctx) => writeNeedsApproval(path, ctx, true),
  async run({ path, content }, ctx) {
    await (await environmentFor(path, ctx, true)).write(path, content);
    return `Wrote ${path}.`;
  },
};

export const editFile: Tool<Edit & { path: string }> = {
  name: "edit_file",
  description:
    "Replace old_string with new_string in a file. Copy old_string exactly, without line numbers; it must occur once, unless replace_all.",
  input: {
    type: "object",
    properties: {
      path: { type: "string" },
      old_string: { type: "string" },
      new_string: { type: "string" },
      replace_all: { type: "boolean" },
    },
    required: ["path", "old_string", "new_string"],
  },
  strict: true,
  subject: ({ path }, ctx) => pathSubject(path, ctx),
  approval: ({ path }, ctx) => writeNeedsApproval(path, ctx),
  async reconcile({ path, old_string, new_string }, ctx) {
    const text = withLf(await (await environmentFor(path, ctx)).read(path));
    const [hasOld, hasNew] = [old_string, new_string].map((each) => text.includes(withLf(each)));
    if (!hasNew) return undefined;
    if (!hasOld) return { result: `Edited ${path}.` };
    throw new Error("The file holds both the old text and the new.");
  },
  async run({ path, ...edit }, ctx) {
    if (!edit.old_string) throw new Error("old_string is empty. To make a file, use write_file.");
    if (edit.old_string === edit.new_string) throw new Error("old_string and new_string are the same.");
    const files = await environmentFor(path, ctx);
    // If someone else writes the file meanwhile, the edit is made again on their version.
    for (;;) {
      ctx.signal.throwIfAborted();
      const info = await files.stat(path);
      if (info && info.size > MAX_EDIT_BYTES)
        throw new Error(`${path} is over ${MAX_EDIT_BYTES >> 20} MB, too large to edit.`);
      const before = await files.readBytes(path);
      if (await isBinary(before)) throw new Error(`${path} is a binary file, and cannot be edited as text.`);
      const { bytes, count } = await applyEdit(before, edit);
      try {
        await files.write(path, bytes, { ifVersion: info?.version ?? null });
        return count === 1 ? `Edited ${path}.` : `Edited ${path} in ${count} places.`;
      } catch (error) {
        if (!hasCode(error, "conflict")) throw error;
      }
    }
  },
};
