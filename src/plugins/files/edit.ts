import { hasCode, isBinary, type Tool, type ToolContext } from "../../kit.ts";
import { lineKey } from "./look-alikes.ts";
import { type Place, pathSubject, placeOf, refuseSecretFile, writeNeedsApproval } from "./places.ts";
import type { Edit } from "./replace.ts";

const MAX_EDIT_BYTES = 32 * 1024 * 1024;

type EditArgs = Edit & { path: string };

/** The file's bytes, and the version that a write must still find. */
export async function readToChange({ files, path }: Place): Promise<{ bytes: Uint8Array; version: string | null }> {
  await refuseSecretFile({ files, path });
  const info = await files.stat(path);
  if (info && info.size > MAX_EDIT_BYTES)
    throw new Error(`${path} is over ${MAX_EDIT_BYTES >> 20} MB, too large to edit.`);
  return { bytes: await files.readBytes(path), version: info?.version ?? null };
}

export async function refuseBinary(path: string, bytes: Uint8Array): Promise<void> {
  if (await isBinary(bytes)) throw new Error(`${path} is a binary file, and cannot be edited as text.`);
}

/** Works out the edit, and writes nothing. */
async function planEdit({ path: given, ...edit }: EditArgs, ctx: ToolContext) {
  if (!edit.old_string) throw new Error("old_string is empty. To make a file, use write_file.");
  if (edit.old_string === edit.new_string) throw new Error("old_string and new_string are the same.");
  const place = await placeOf(given, ctx);
  const { bytes, version } = await readToChange(place);
  await refuseBinary(given, bytes);
  const [{ applyEdit }, { showingRealLines }] = await Promise.all([import("./replace.ts"), import("./miss.ts")]);
  return { ...place, version, ...(await showingRealLines(given, ctx, () => applyEdit(bytes, edit))) };
}

/** Whether `text` is the file after the edit. Throws if it cannot tell. */
async function wasEdited(text: string, { old_string, new_string }: Edit): Promise<boolean> {
  const { withLf, withLfLines } = await import("./replace.ts");
  const texts = [withLfLines(text), withLf(old_string), withLf(new_string)];
  const loose = texts.map((each) => each.split("\n").map(lineKey).join("\n"));
  // The edit may have been made at a place that only looked like `old_string`.
  const isExact = texts[0]!.includes(texts[1]!) || (loose[1] === loose[2] && texts[0]!.includes(texts[2]!));
  const [file, old, added] = (isExact ? texts : loose) as [string, string, string];
  if (!file.includes(added)) return false;
  if (!file.includes(old)) return true;
  throw new Error("The file holds both the old text and the new.");
}

export const editFile: Tool<EditArgs> = {
  name: "edit_file",
  description:
    "Replace text in a file. Copy old_string exactly, without line numbers; it must occur once, unless replace_all.",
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
  precheck: planEdit,
  async reconcile(args, ctx) {
    const { files, path } = await placeOf(args.path, ctx);
    return (await wasEdited(await files.read(path), args)) ? { result: `Edited ${path}.` } : undefined;
  },
  async run(args, ctx) {
    // If someone else writes the file meanwhile, the edit is made again on their version.
    for (;;) {
      ctx.signal.throwIfAborted();
      const { files, path, version, bytes, count, nearLine } = await planEdit(args, ctx);
      try {
        await files.write(path, bytes, { ifVersion: version });
      } catch (error) {
        if (hasCode(error, "conflict")) continue;
        throw error;
      }
      if (nearLine) return `Edited ${path} at line ${nearLine}, keeping the file's own spaces, quotes and indentation.`;
      return count === 1 ? `Edited ${path}.` : `Edited ${path} in ${count} places.`;
    }
  },
};
