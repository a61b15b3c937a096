import { type Artifact, type Message, Part as WirePart } from "@a2a-js/sdk";
import { isRecord } from "../../core/json.ts";
import type { FilePart, Part } from "../../core/message.ts";
import { inlineFile } from "../files.ts";

const TEXT_TYPE = /^text\/|json/;

type Holder = Pick<Message | Artifact, "parts"> | undefined;

export const dataOf = (holder: Holder): unknown[] =>
  holder?.parts.flatMap(({ content }) => (content?.$case === "data" ? [content.value] : [])) ?? [];

/** The field `name` of the first data part that has it. */
export const dataField = (holder: Holder, name: string): unknown =>
  dataOf(holder).flatMap((data) => (isRecord(data) && data[name] !== undefined ? [data[name]] : []))[0];

/** `undefined` for a file that a model cannot be shown. */
export function partOf({ content, mediaType, filename }: WirePart): Part | undefined {
  const isImage = mediaType.startsWith("image/");
  switch (content?.$case) {
    case "text":
      return { type: "text", text: content.value };
    case "data":
      return { type: "text", text: JSON.stringify(content.value ?? null) };
    case "url":
      if (isImage) return { type: "image", url: content.value };
      return { type: "text", text: `[${filename || mediaType || "file"}](${content.value})` };
    case "raw":
      if (isImage) return { type: "image", url: `data:${mediaType};base64,${content.value.toString("base64")}` };
      return TEXT_TYPE.test(mediaType) ? { type: "text", text: content.value.toString("utf8") } : undefined;
    default:
      return undefined;
  }
}

/** The part as an attached file, unless it is an image, a link, or text that has no file name. */
export function fileOf({ content, mediaType, filename }: WirePart): FilePart | undefined {
  const name = filename || undefined;
  if (mediaType.startsWith("image/")) return undefined;
  if (content?.$case === "url" && content.value.startsWith("data:")) return inlineFile(name, content.value);
  if (content?.$case !== "raw" || (!name && TEXT_TYPE.test(mediaType))) return undefined;
  return inlineFile(name, content.value.toString("base64"), mediaType);
}

export function wirePartOf(part: Part | FilePart): WirePart {
  if (part.type === "text") return WirePart.fromJSON({ text: part.text });
  const data = /^data:([^;,]*);base64,/.exec(part.url);
  const about = part.type === "file" ? { filename: part.name } : { mediaType: "image/*" };
  const content = data ? { raw: part.url.slice(data[0].length), mediaType: data[1] } : { url: part.url };
  return WirePart.fromJSON({ ...about, ...content });
}
