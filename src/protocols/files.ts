import type { SharedFile } from "../core/event.ts";
import type { Content, ContentWithFiles, FilePart, Part } from "../core/message.ts";

/** A file that the agent handed over, with the URL at which the caller gets it. */
export type LinkedFile = SharedFile & { url?: string };

/** Adds its URL to a file of this session's room. */
export type LinkFile = (sessionId: string, file: SharedFile) => LinkedFile;

/** A file whose bytes a client sent, as a data URL or as bare base64. */
export function inlineFile(name: string | undefined, data: string, mediaType = ""): FilePart {
  const url = data.startsWith("data:") ? data : `data:${mediaType.split(/[;,]/)[0]!.slice(0, 150)};base64,${data}`;
  return { type: "file", name, url };
}

/** For a file that was uploaded to a model's provider. A refusal would return with every later message of the history. */
export const UNREACHABLE_FILE: Part = {
  type: "text",
  text: "[A file was named by a provider's id, which cannot be read here. Its bytes must be sent instead.]",
};

/** Only a user's message may hold files. */
export function withoutFiles(content: ContentWithFiles): Content {
  if (typeof content === "string") return content;
  return content.map((part) => (part.type === "file" ? { type: "text", text: "[A file was left out.]" } : part));
}
