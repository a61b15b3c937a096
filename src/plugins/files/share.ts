import { posix } from "node:path";
import { digest, type Environment, type FileInfo, type Tool, type ToolContext } from "../../kit.ts";
import { pathSubject, placeOf, refuseSecretFile } from "./places.ts";

const MAX_COPY_BYTES = 100 * 1024 * 1024;

/** A user can download only from the room, so a project's file is copied there. Returns the copy's path. */
async function copyToRoom(project: Environment, file: FileInfo, { workspace }: ToolContext): Promise<string> {
  if (file.size > MAX_COPY_BYTES) throw new Error(`${file.path} is over 100 MB. Tell the user its path instead.`);
  const path = `downloads/${digest(`${file.path}\n${file.version}`, 10)}/${posix.basename(file.path)}`;
  await workspace.write(path, await project.readBytes(file.path));
  return path;
}

export const shareFile: Tool<{ path: string }> = {
  name: "share_file",
  description: "Hand a file to the user, who gets it as a download.",
  input: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
  strict: true,
  effect: "read",
  deferred: true,
  restrictedAs: ["read_file"],
  subject: ({ path }, ctx) => pathSubject(path, ctx),
  async run({ path: given }, ctx) {
    const { files, path: found } = await placeOf(given, ctx);
    const file = await files.stat((await files.locate?.(found))?.path ?? found);
    if (!file) throw new Error(`There is no file ${given}.`);
    if (file.kind !== "file") throw new Error(`${given} is a folder. Share its files one by one, or pack them first.`);
    await refuseSecretFile({ files, path: found });
    // The file route refuses it to users, and a link would get around that.
    if (files === ctx.workspace && /^tools\.json$/i.test(file.path)) {
      throw new Error("tools.json may hold the operator's secrets, so it cannot be shared.");
    }
    const path = files === ctx.workspace ? file.path : await copyToRoom(files, file, ctx);
    const name = posix.basename(path);
    const mediaType = (await import("mime")).default.getType(name) ?? "application/octet-stream";
    ctx.shareFile({ name, path, mediaType, size: file.size });
    return `The user has been given ${name} as a download. Do not write a link to it.`;
  },
};
