import { clip, decodeText, isBinary, isRecord, type Tool, type ToolContext } from "../../kit.ts";
import { normalisePath, type Place, pathSubject, placeOf, writeNeedsApproval } from "./places.ts";

const SHOWN_CHARS = 1000;
const SAMPLE_BYTES = 8192;
const SHOWS_A_FILE = new Set(["read_file", "write_file", "edit_file"]);

/** Whether the context has a call that read or wrote the file under one of these spellings. */
function hasSeen({ messages }: ToolContext, spellings: string[]): boolean {
  const callIds = new Set<string>();
  const isSame = (path: unknown) => typeof path === "string" && spellings.includes(normalisePath(path));
  return messages.some((message) => {
    if (message.role === "tool") return callIds.has(message.toolCallId) && !message.isError;
    for (const call of (message.role === "assistant" && message.toolCalls) || []) {
      const { name, args } = call.name === "use_tool" ? call.args : call;
      if (SHOWS_A_FILE.has(String(name)) && isRecord(args) && isSame(args.path)) callIds.add(call.id);
    }
    return false;
  });
}

/** Says what `content` will replace, if that is something which the model has not seen. */
async function describeUnseen({ files, path }: Place, args: WriteArgs, ctx: ToolContext): Promise<string> {
  const info = await files.stat(path);
  if (info?.kind !== "file" || !info.size || hasSeen(ctx, [normalisePath(args.path), info.path])) return "";
  const content = Buffer.from(args.content);
  if (info.size === content.length && content.equals(await files.readBytes(path))) return "";
  const notice = ` It replaced a file of ${info.size} bytes that you had not read`;
  const isSecret = (await files.locate?.(path))?.isSecret;
  if (isSecret || !(await ctx.mayCall("read_file", { path }))) return `${notice}.`;
  const start = await files.readBytes(path, { offset: 0, length: SAMPLE_BYTES });
  if (await isBinary(start)) return `${notice}.`;
  return `${notice}, which began:\n${clip((await decodeText(start)).text, SHOWN_CHARS)}`;
}

interface WriteArgs {
  path: string;
  content: string;
}

export const writeFile: Tool<WriteArgs> = {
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
  async precheck({ path: given }, ctx) {
    const { files, path } = await placeOf(given, ctx, true);
    if ((await files.stat(path))?.kind === "directory") throw new Error(`${given} is a folder, not a file.`);
  },
  async run(args, ctx) {
    const place = await placeOf(args.path, ctx, true);
    // A file that cannot be read can still be replaced.
    const replaced = await describeUnseen(place, args, ctx).catch(() => "");
    await place.files.write(place.path, args.content);
    return `Wrote ${place.path}.${replaced}`;
  },
};
