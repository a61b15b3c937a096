// A hook may change a user's message before it is stored. A client that keeps its own history sends the original
// again, so the log has a short mark of the original to know it by. A transcript's messages may gain no field, so the
// mark is kept beside them.

import { attachmentKey, replaceAttachments } from "./attachments.ts";

/** The mark of each transcript message that a hook changed, by the message object. */
export const sentMarks = new WeakMap<object, string>();

const HASH_BITS = 20;

/**
 * The text's length and a few bits of its FNV-1a hash. More bits would let a reader of the log find a masked phone
 * number by trying every number.
 */
export function markOf(text: string): string {
  const trimmed = replaceAttachments(text, attachmentKey).trim();
  let hash = 0x811c9dc5;
  for (let index = 0; index < trimmed.length; index++) hash = Math.imul(hash ^ trimmed.charCodeAt(index), 0x01000193);
  return `${trimmed.length}:${(hash >>> (32 - HASH_BITS)).toString(36)}`;
}
