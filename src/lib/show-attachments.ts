import { posix } from "node:path";
import { attachmentPart, escapeForTag } from "../core/attachments.ts";
import { BelayError, hasCode } from "../core/errors.ts";
import type { ContentWithFiles, FilePart, Input, InputWithFiles, Part } from "../core/message.ts";
import type { Workspace } from "../core/workspace.ts";
import { digest } from "./digest.ts";
import { detectImageType } from "./image-type.ts";
import { MAX_DOCUMENT_BYTES, readDocument } from "./read-document/index.ts";
import { isSecretFile } from "./secret-file.ts";
import { clip, head, tail } from "./text.ts";

/** How much of a file's text is shown when the model can read the rest, and when it cannot. */
const START_CHARS = 4000;
const WHOLE_CHARS = 200_000;
const MAX_FILES = 200;
/** At three bytes each, such a name is within the 255 bytes that file systems allow. */
const NAME_CHARS = 80;
const DATA_URL = /^data:([^,]{0,200}),/i;
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/i;

export interface ShownInput {
  input: Input;
  /** Writes the files to the paths that `input` names. Call it once the input is sure to be stored. */
  saveFiles?(): Promise<void>;
}

export interface AttachmentPlace {
  /** The caller's room. Without one, nothing is saved. */
  room?: Workspace;
  /** The model has a tool that reads the room. */
  canRead?: boolean;
}

/** It has no digits, so that a hook which masks numbers leaves it alone. */
export const attachmentId = (url: string): string =>
  digest(url, 10).replace(/\d/g, (digit) => "ghijklmnop"[Number(digit)]!);

/** A name that is one file's on every system, and needs no escaping in a tag. */
function safeName(given: string): string {
  const last = given.toWellFormed().normalize().split(/[/\\]/).at(-1)!;
  const name = last.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}<>:"|?*]/gu, "_").replace(/^[. ]+|[. ]+$/g, "") || "file";
  return name.length > NAME_CHARS ? `${head(name, NAME_CHARS - 20)}${tail(name, 20)}` : name;
}

async function nameOf({ name, url }: FilePart, mediaType: string | undefined): Promise<string> {
  if (name) return safeName(name);
  if (mediaType === undefined) return safeName(url.split(/[?#]/)[0]!);
  const extension = (await import("mime/lite")).default.getExtension(mediaType);
  return extension ? `file.${extension}` : "file";
}

function bytesOfDataUrl(url: string, [header]: RegExpExecArray): Buffer {
  const data = url.slice(header.length);
  if (/;base64,$/i.test(header)) return Buffer.from(data, "base64");
  const escaped = Buffer.from(data).toString("latin1");
  const bytes = escaped.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return Buffer.from(bytes, "latin1");
}

/** A path that is free, or that has these bytes already. A file that is sent again is then saved once. */
async function uploadPath(room: Workspace, id: string, name: string, bytes: Buffer): Promise<string> {
  for (let copy = 1; ; copy++) {
    const path = `uploads/${copy === 1 ? id : `${id}-${copy}`}/${name}`;
    const file = await room.stat(path);
    if (!file) return path;
    if (file.kind === "file" && file.size === bytes.length && bytes.equals(await room.readBytes(path))) return path;
  }
}

async function readFromRoom(room: Workspace | undefined, given: string): Promise<{ path: string; bytes: Uint8Array }> {
  const missing = new BelayError("invalid_input", `There is no file ${clip(given, 200)} in the user's folder.`);
  try {
    const located = await room?.locate?.(given);
    const path = located?.path ?? posix.normalize(given);
    if (!room || isSecretFile(path, located) || (await room.stat(path))?.kind !== "file") throw missing;
    return { path, bytes: await room.readBytes(path, { offset: 0, length: MAX_DOCUMENT_BYTES + 1 }) };
  } catch (error) {
    throw hasCode(error, "forbidden") || hasCode(error, "not_found") || hasCode(error, "invalid_input")
      ? missing
      : error;
  }
}

function startOf(text: string, canRead: boolean): string {
  const limit = canRead ? START_CHARS : WHOLE_CHARS;
  if (text.length <= limit) return text.trim() ? text.trimEnd() : "[The file is empty.]";
  // A cut inside a word could leave half of a number that a hook would have masked.
  const gap = Math.max(text.lastIndexOf("\n", limit), 0);
  const cut = [gap, text.lastIndexOf(" ", limit)].find((index) => index > limit / 2) ?? limit;
  const rest = canRead ? "Read the rest with read_file." : "The rest cannot be shown: tell the user.";
  return `${head(text, cut)}\n[This is the start of ${text.length} characters. ${rest}]`;
}

type Upload = { path: string; bytes: Buffer };

async function showFile(
  part: FilePart,
  { room, canRead = false }: AttachmentPlace,
  uploads: Upload[],
): Promise<Part[]> {
  const { url } = part;
  const dataUrl = DATA_URL.exec(url);
  const mediaType = dataUrl?.[1]?.split(";")[0];
  const [id, name] = [attachmentId(url), await nameOf(part, mediaType)];
  let path: string | undefined;
  const textPart = (body: string): Part => attachmentPart({ id, name, ...(path && { path }) }, body);
  const imageParts = (url: string): Part[] => [textPart("[An image, which follows.]"), { type: "image", url }];
  if (/^https?:\/\//i.test(url)) return [textPart(`A link, which was not fetched: [${name}](${url})`)];

  try {
    let bytes: Buffer;
    if (dataUrl) {
      const sent = bytesOfDataUrl(url, dataUrl);
      path = room && (await uploadPath(room, id, name, sent));
      if (path) uploads.push({ path, bytes: sent });
      if (IMAGE_TYPE.test(mediaType!)) return imageParts(url);
      bytes = sent;
    } else {
      const found = await readFromRoom(room, url);
      path = escapeForTag(found.path);
      bytes = Buffer.from(found.bytes);
    }
    const imageType = detectImageType(bytes);
    if (imageType) return imageParts(`data:${imageType};base64,${bytes.toString("base64")}`);
    return [textPart(startOf((await readDocument(bytes, { name })).markdown, canRead))];
  } catch (error) {
    // A client sends its history again with each message, so a refusal here would end the conversation.
    if (!hasCode(error, "invalid_input")) throw error;
    return [textPart(`[${error.message}]`)];
  }
}

async function saveUploads(room: Workspace, uploads: Upload[]): Promise<void> {
  for (const { path, bytes } of uploads) {
    await room.write(path, bytes, { ifVersion: null }).catch(async (error) => {
      // The path is made from the content, so a file that is there is this one.
      if (!hasCode(error, "conflict") || !(await room.stat(path))) throw error;
    });
  }
}

function filesIn(input: InputWithFiles): FilePart[] {
  if (typeof input === "string") return [];
  const parts = input.flatMap((item) => ("role" in item ? (Array.isArray(item.content) ? item.content : []) : [item]));
  return parts.filter((part) => part.type === "file");
}

export const hasNoFiles = (input: InputWithFiles): input is Input => filesIn(input).length === 0;

/** Replaces each file in a caller's input by text: its path and its text, or the reason why it has none. */
export async function showAttachments(given: InputWithFiles, place: AttachmentPlace = {}): Promise<ShownInput> {
  if (hasNoFiles(given)) return { input: given };
  const files = filesIn(given);
  if (files.length > MAX_FILES) {
    throw new BelayError("invalid_input", `The input has ${files.length} files. Send at most ${MAX_FILES} at a time.`);
  }
  const uploads: Upload[] = [];
  const shown = new Map<FilePart, Part[]>();
  for (const file of files) shown.set(file, await showFile(file, place, uploads));
  const withText = (parts: Exclude<ContentWithFiles, string>) =>
    parts.flatMap((part) => (part.type === "file" ? shown.get(part)! : [part]));
  const input = given.flatMap((item): object[] => {
    if (!("role" in item)) return withText([item]);
    return [Array.isArray(item.content) ? { ...item, content: withText(item.content) } : item];
  });
  const { room } = place;
  return { input: input as Input, saveFiles: room && (() => saveUploads(room, uploads)) };
}
