import type { ChannelFormat } from "../define.ts";
import { toChatMarkdown, toDingTalkMarkdown, toRepositoryMarkdown } from "./markdown-dialects.ts";
import { toPlainText, toSlackMrkdwn, toTelegramHtml } from "./other-dialects.ts";
import { splitMarkdown } from "./split-markdown.ts";

export const DIALECTS: Record<ChannelFormat["dialect"], (markdown: string) => string> = {
  plain: toPlainText,
  markdown: toChatMarkdown,
  telegram: toTelegramHtml,
  slack: toSlackMrkdwn,
  github: toRepositoryMarkdown,
  dingtalk: toDingTalkMarkdown,
};

/** A model's Markdown as the messages that a platform takes. Blank text gives none. */
export function formatMessages(markdown: string, { dialect, maxLength, unit }: ChannelFormat): string[] {
  return splitMarkdown(markdown, { limit: maxLength, unit, convert: DIALECTS[dialect] });
}
