import type { Json } from "./json.ts";

/** The file that a text part was read from. */
export interface Attachment {
  /** The same each time that the file is sent. */
  id: string;
  name: string;
  /** Where the agent's tools find the file, if they can. */
  path?: string;
}

export interface TextPart {
  type: "text";
  text: string;
  /** Set if the text is an attached file's, and so is not the user's own words. */
  attachment?: Attachment;
}

export interface ImagePart {
  type: "image";
  /** An http(s) URL or a base64 data URL. */
  url: string;
}

export type Part = TextPart | ImagePart;
export type Content = string | Part[];

/** A file that a user attaches. It becomes a text part with an `attachment` before it is stored. */
export interface FilePart {
  type: "file";
  name?: string;
  /** A data URL, or a path in the caller's room. An http(s) URL is shown as a link, and never fetched. */
  url: string;
}

export type ContentWithFiles = string | (Part | FilePart)[];

export interface ToolCall {
  id: string;
  name: string;
  // biome-ignore lint/suspicious/noExplicitAny: middleware reads the fields of any tool's arguments
  args: Record<string, any>;
}

export interface UserMessage {
  role: "user";
  content: Content;
  /** Who spoke. The model sees it. */
  name?: string;
  /** Names the source when Belay supplied this as reference material, which transcripts leave out. */
  reference?: string;
}

/** What a provider wants back with its own reply, such as signed reasoning. No other provider is shown it. */
export interface Replay {
  provider: string;
  data: Json;
  /** The signature covers the request before it, so it is not valid in a new epoch. */
  epochBound?: boolean;
}

export interface AssistantMessage {
  role: "assistant";
  content: string;
  name?: string;
  thinking?: string;
  toolCalls?: ToolCall[];
  replay?: Replay;
}

export interface ToolMessage {
  role: "tool";
  toolCallId: string;
  /** The tool's name, as the model called it. */
  name: string;
  content: Content;
  isError?: boolean;
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

/** A message as a caller may write it. A `system` message adds instructions for the turn. */
export type InputMessage =
  | { role: "user" | "system"; content: Content; name?: string }
  | { role: "assistant"; content?: Content | null; name?: string; toolCalls?: ToolCall[] }
  | { role: "tool"; content: Content; toolCallId: string; name?: string; isError?: boolean };

export type Input = string | Part[] | InputMessage[];

export type MessageWithFiles = InputMessage | { role: "user"; content: ContentWithFiles; name?: string };

/** What a caller may send. Hooks and stores get an `Input`, in which each file has become text. */
export type InputWithFiles = ContentWithFiles | MessageWithFiles[];

/**
 * The text of a message's or a result's content. Images and files are left out.
 *
 * @example
 * const text = textOf(result.content);
 */
export function textOf(content: ContentWithFiles): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/**
 * Content as a list of parts, even if it is a plain string.
 *
 * @example
 * const images = partsOf(message.content).filter((part) => part.type === "image");
 */
export function partsOf(content: Content): Part[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

/** The name of the reference material that a message holds, if it holds any. */
export const referenceNameOf = (message: Message): string | undefined =>
  message.role === "user" ? message.reference : undefined;

/** The input of a turn that `session.run` starts. It is stored and read back, so its words never change. */
export const inputOfRun = (tool: string): string => `Run ${tool}.`;
