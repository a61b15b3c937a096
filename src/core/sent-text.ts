// A hook may change a user's message before it is stored. A client that keeps its own history sends the original
// again, so the log has a mark of the original to know it by. A transcript's messages may gain no field, so the mark is
// kept beside them.
//
// Even a few bits of a plain hash would let a reader of the log find a masked phone number, by trying every number. So
// what a hook removed is hashed only under a key that never leaves this process. Other processes go by the rest.

import { createHash, createHmac, randomBytes } from "node:crypto";
import { attachmentKey, replaceAttachments } from "./attachments.ts";
import { type Content, textOf } from "./message.ts";

/** It is stored, so its field names never change. */
export interface SentMark {
  /** The process that can check `exact`. */
  process: string;
  /** A hash of the whole text, under that process's key. */
  exact: string;
  /** A hash of the text with every word blanked. */
  shape: string;
  /** A hash of the text with the words blanked that the stored text lacks. */
  kept?: string;
}

/** The mark of each transcript message that a hook changed, by the message object. */
export const sentMarks = new WeakMap<object, SentMark>();

const HASH_LENGTH = 12;
const PROCESS_ID = randomBytes(6).toString("base64url");
const PROCESS_KEY = randomBytes(32);

/** A run of digits or of Latin letters, or any other one character but a space. */
const WORD = /\p{N}+|\p{sc=Latin}+|\S/gu;

/** The text by which messages are compared, and which the functions below take. A file's key stands for its text. */
export const comparedText = (content: Content): string => textOf(replaceAttachments(content, attachmentKey)).trim();

const hashOf = (text: string) => createHash("sha256").update(text).digest("base64url").slice(0, HASH_LENGTH);

export function keyedHashOf(text: string): string {
  return createHmac("sha256", PROCESS_KEY).update(text).digest("base64url").slice(0, HASH_LENGTH);
}

/** Hashes `sent`. Of a word that `stored` lacks, it takes only the length and whether it is a number. */
function hashOfKept(sent: string, stored: string): string {
  const storedWords = new Set(stored.match(WORD));
  const blank = (word: string) => (/^\p{N}/u.test(word) ? "\u0000" : "\u0001").repeat(word.length);
  return hashOf(sent.replace(WORD, (word) => (storedWords.has(word) ? word : blank(word))));
}

export const shapeOf = (sent: string): string => hashOfKept(sent, "");

export function markOf(sent: string, stored: string): SentMark {
  return { process: PROCESS_ID, exact: keyedHashOf(sent), shape: shapeOf(sent), kept: hashOfKept(sent, stored) };
}

/** Whether this process can tell the marked text from one that differs only in what was removed. */
export const isOwnMark = (mark: SentMark): boolean => mark.process === PROCESS_ID;

/** Whether `sent`, which has the mark's `shape`, may be the text that was stored as `stored`. */
export function hasKeptWords(mark: SentMark, sent: string, stored: string): boolean {
  return mark.kept === undefined || mark.kept === hashOfKept(sent, stored);
}
