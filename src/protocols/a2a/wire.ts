import { type Artifact, type Message, Part as WirePart } from "@a2a-js/sdk";
import { isRecord } from "../../core/json.ts";
import type { Part } from "../../core/message.ts";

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
      return /^text\/|json/.test(mediaType) ? { type: "text", text: content.value.toString("utf8") } : undefined;
    default:
      return undefined;
  }
}

export function wirePartOf(part: Part): WirePart {
  if (part.type === "text") return WirePart.fromJSON({ text: part.text });
  const data = /^data:([^;,]+);base64,/.exec(part.url);
  return WirePart.fromJSON(
    data ? { raw: part.url.slice(data[0].length), mediaType: data[1] } : { url: part.url, mediaType: "image/*" },
  );
}
