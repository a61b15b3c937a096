import { stripVTControlCharacters } from "node:util";
import { clip } from "../lib/text.ts";

/** Control characters but tab and newline, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** `text` with nothing in it that a terminal would obey. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(UNSAFE, "");
}

/** As `plain`, but nothing is dropped: a person who approves a command must see all of it. */
export function revealed(text: string): string {
  return text.replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function oneLine(text: string, length: number): string {
  const start = plain(text.slice(0, length * 8));
  return clip(start.replace(/\s+/g, " ").trim(), length);
}
