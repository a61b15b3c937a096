import type { Message } from "../../core/message.ts";
import type { ModelCall, ModelReply, ToolSpec } from "../../core/model.ts";
import type { Endpoint } from "../endpoint.ts";

// biome-ignore lint/suspicious/noExplicitAny: providers' JSON is read leniently, field by field
export type ProviderJson = any;

/** Writes the part of a request's JSON that only grows: the system prompt and the messages. */
export interface Codec {
  /** Codecs of one dialect write the same text for the same history. */
  dialect: string;
  /** The fields up to the first message. */
  open(system: string): string;
  /** May look at the messages before `index`, never at those after it. */
  message(messages: Message[], index: number): string;
  /** Ends the last field. */
  close(messages: Message[]): string;
  /** The messages that are written another way in this request alone, such as with a breakpoint. In order. */
  marked?(messages: Message[]): { index: number; json: string }[];
}

/** Turns the events of one response into a reply. Each method throws a `ModelError` if the provider failed. */
export interface Reader {
  /** A quicker `JSON.parse` for this format's events. */
  parse?(json: string): unknown;
  /** Returns true for the stream's last event. */
  event(event: ProviderJson): boolean;
  /** Takes the one JSON document of a server that did not stream. */
  whole(document: ProviderJson): void;
  /** Throws if the reply was not finished. */
  finish(): ModelReply;
}

/** One format, set up for one endpoint. */
export interface Wire {
  path: string;
  headers: Record<string, string>;
  /** The request's fields, except tools and history. */
  fields: Record<string, unknown>;
  /** The fields that say how much to reason. */
  reasoningFields: Record<string, unknown>;
  tools(specs: ToolSpec[]): Buffer;
  /** The tools with options that only some models and gateways take. They are used until the server refuses them. */
  preferredTools?(specs: ToolSpec[]): Buffer;
  /** The `tool_choice` that forbids tool calls. */
  toolChoiceNone: unknown;
  codec: Codec;
  reader(call: ModelCall, endpoint: Endpoint): Reader;
}

/** The `tools` field, serialised once for each list. */
export function cachedTools(encode: (specs: ToolSpec[]) => unknown[]): Wire["tools"] {
  const known = new WeakMap<ToolSpec[], Buffer>();
  return (specs) => {
    let bytes = known.get(specs);
    if (!bytes) {
      bytes = Buffer.from(`"tools":${JSON.stringify(encode(specs))},`);
      known.set(specs, bytes);
    }
    return bytes;
  };
}

export function bearer({ apiKey }: Endpoint): Record<string, string> {
  return apiKey ? { authorization: `Bearer ${apiKey}` } : {};
}

/** A token count as a provider gave it, or 0. */
export const count = (value: unknown): number => (typeof value === "number" && value > 0 ? value : 0);
