import { stripVTControlCharacters } from "node:util";
import { clip } from "../lib/text.ts";

/** Control characters but tab and newline, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Removes escape sequences and control characters, so that text cannot control the terminal. */
export function stripControls(text: string): string {
  return stripVTControlCharacters(text).replace(UNSAFE, "");
}

/** Shows control characters as escapes instead of removing them: a person who approves a command must see all of it. */
export function escapeControls(text: string): string {
  return text.replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function oneLine(text: string, length: number): string {
  const start = stripControls(text.slice(0, length * 8));
  return clip(start.replace(/\s+/g, " ").trim(), length);
}
