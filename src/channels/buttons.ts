import type { Answer, InputRequest } from "../core/permissions.ts";
import { clip } from "../lib/text.ts";
import { needsDecision } from "../protocols/answers.ts";
import type { ChannelButton } from "./define.ts";
import type { Wording } from "./wording.ts";

const MAX_OPTION_BUTTONS = 6;
const MAX_LABEL_LENGTH = 40;
const VALUE = /^(approve|deny|\d):([\da-f]{32}):([\da-f]{8})$/;

export function optionsOf({ kind, args }: InputRequest): string[] {
  const options: unknown = kind === "question" && args?.options;
  return Array.isArray(options) ? options.filter((option) => typeof option === "string" && option.trim()) : [];
}

/**
 * A value names the chat's inbox and the ask, because a press may not say which thread it is in. Without `canApprove`,
 * nobody in the chat may approve.
 */
export function buttonsFor(
  request: InputRequest,
  { chatKey, code, canApprove }: { chatKey: string; code: string; canApprove: boolean },
  words: Wording,
): ChannelButton[] {
  const button = (choice: string | number, label: string) => ({ label, value: `${choice}:${chatKey}:${code}` });
  const deny = button("deny", words.deny);
  if (needsDecision(request)) return canApprove ? [button("approve", words.approve), deny] : [deny];
  const options = optionsOf(request);
  if (options.length > MAX_OPTION_BUTTONS) return [];
  return options.map((option, index) => button(index, clip(option.replace(/\s+/g, " "), MAX_LABEL_LENGTH)));
}

export function readButton(value: string): { choice: string; chatKey: string; code: string } | undefined {
  const [, choice, chatKey, code] = VALUE.exec(value) ?? [];
  return choice ? { choice, chatKey: chatKey!, code: code! } : undefined;
}

/** `undefined` if the request has no such button. */
export function answerOfChoice(request: InputRequest, choice: string): Answer | undefined {
  if (choice === "approve" || choice === "deny") return needsDecision(request) ? { decision: choice } : undefined;
  const option = optionsOf(request)[Number(choice)];
  return option === undefined ? undefined : { result: option };
}
