import { clip } from "../../kit.ts";

/** The start of a Markdown message as plain words, for a notification or the list of chats. */
export function previewOf(markdown: string): string {
  const words = markdown.replace(/&#?\w+;|[#*`>~\\]/g, "").trim();
  return clip(words.split("\n", 1)[0] || "…", 30);
}
