import type { ChannelFormat } from "../define.ts";
import { toDingTalkMarkdown, toFeishuMarkdown, toRepositoryMarkdown, toWeComMarkdown } from "./markdown-dialects.ts";
import { toPlainText, toSlackMrkdwn, toTelegramHtml } from "./other-dialects.ts";
import { splitMarkdown } from "./split-markdown.ts";

const DIALECTS: Record<ChannelFormat["dialect"], (markdown: string) => string> = {
  plain: toPlainText,
  telegram: toTelegramHtml,
  slack: toSlackMrkdwn,
  github: toRepositoryMarkdown,
  gitlab: toRepositoryMarkdown,
  dingtalk: toDingTalkMarkdown,
  feishu: toFeishuMarkdown,
  wecom: toWeComMarkdown,
};

/** A model's Markdown as the messages that a platform takes. Blank text gives none. */
export function formatMessages(markdown: string, { dialect, maxLength, unit }: ChannelFormat): string[] {
  return splitMarkdown(markdown, { limit: maxLength, unit, convert: DIALECTS[dialect] });
}
