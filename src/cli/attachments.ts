import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import type { BelayAgent, SessionIds } from "../core/agent.ts";
import type { SharedFile } from "../core/event.ts";
import type { FilePart } from "../core/message.ts";
import { MAX_DOCUMENT_BYTES } from "../lib/read-document/index.ts";
import { UsageError } from "./output.ts";
import { oneLine } from "./terminal-text.ts";

/** The file that `--attach` names. */
export async function readAttachment(path: string): Promise<FilePart> {
  const file = await stat(path).catch(() => undefined);
  if (!file) throw new UsageError(`There is no file ${path} to attach.`);
  if (file.isDirectory()) throw new UsageError(`${path} is a folder. Give --attach once for each file.`);
  if (file.size > MAX_DOCUMENT_BYTES)
    throw new UsageError(`${path} is over 50 MB. Use --project to work on its folder.`);
  const mediaType = (await import("mime")).default.getType(path) ?? "application/octet-stream";
  return { type: "file", name: basename(path), url: `data:${mediaType};base64,${await readFile(path, "base64")}` };
}

/** Says where a file that the agent handed over is on this machine, or else its path in the room. */
export function describeFile({ path, size }: SharedFile, agent: BelayAgent, { userId, sessionId }: SessionIds): string {
  const room = agent.workspace({ userId, sessionId });
  // A file of the shared definition, such as one in `knowledge/`, is not in the room's own folder.
  const places = [room.own ?? room, room.shared].flatMap(({ folder }) => (folder ? [join(folder, path)] : []));
  const place = places.find((each) => existsSync(each)) ?? path;
  return oneLine(`File: ${place} (${size.toLocaleString("en")} bytes)`, 2000);
}
