import type { Message } from "../../core/message.ts";
import type { Codec } from "./wire.ts";

/** A conversation as one dialect last sent it. Bytes are only appended, since a request may still be reading them. */
interface SerialisedHistory {
  system: string | undefined;
  messages: Message[];
  bytes: Buffer;
  /** Where the opening ends, then each message. */
  ends: number[];
}

/** Finds a conversation's bytes, for each dialect, from any of its messages. They are freed with the messages. */
const conversations = new WeakMap<Message, Map<string, SerialisedHistory>>();

/** The system prompt and messages as JSON. Only messages that the conversation has not yet sent are serialised. */
export function historyBytes(system: string, messages: Message[], codec: Codec): Buffer[] {
  const known = messages.findLast((message) => conversations.has(message));
  const dialects = (known && conversations.get(known)) ?? new Map<string, SerialisedHistory>();
  const written = dialects.get(codec.dialect) ?? { system: undefined, messages: [], bytes: Buffer.alloc(0), ends: [] };
  dialects.set(codec.dialect, written);

  if (written.system !== system) {
    const bytes = Buffer.from(codec.open(system));
    Object.assign(written, { system, messages: [], bytes, ends: [bytes.length] });
  }
  let same = 0;
  while (same < messages.length && written.messages[same] === messages[same]) same++;
  if (same < written.messages.length) {
    written.messages.length = same;
    written.ends.length = same + 1;
    // With no room left, the next append moves to a new buffer and overwrites nothing.
    written.bytes = written.bytes.subarray(0, written.ends[same]);
  }
  for (let index = same; index < messages.length; index++) {
    append(written, codec.message(messages, index));
    written.messages.push(messages[index]!);
    conversations.set(messages[index]!, dialects);
  }

  const pieces: Buffer[] = [];
  let start = 0;
  for (const { index, json } of codec.marked?.(messages) ?? []) {
    pieces.push(written.bytes.subarray(start, written.ends[index]), Buffer.from(json));
    start = written.ends[index + 1]!;
  }
  return [...pieces, written.bytes.subarray(start, written.ends.at(-1)), Buffer.from(`${codec.close(messages)}}`)];
}

function append(written: SerialisedHistory, json: string): void {
  const start = written.ends.at(-1)!;
  const end = start + Buffer.byteLength(json);
  if (end > written.bytes.length) {
    const larger = Buffer.allocUnsafeSlow(Math.ceil(end * 1.5));
    written.bytes.copy(larger, 0, 0, start);
    written.bytes = larger;
  }
  written.bytes.write(json, start);
  written.ends.push(end);
}
