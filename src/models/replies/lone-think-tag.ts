import { createCodeTracker } from "./code-tracker.ts";

const CLOSE = "</think>";

/** Whether a sentence speaks of the tag: it is quoted, or stands between words. */
function isMention(before: string, after: string): boolean {
  if (/^["'”’」]/.test(after) && /["'“‘「]$/.test(before)) return true;
  if (/^([\r\n]|$)/.test(after)) return false;
  return /\p{L} $/u.test(before) || (/\p{Script=Han}$/u.test(before) && /^(标签|标记|来|和|作为|结)/.test(after));
}

/** Splits text at a `</think>` that nothing opened. A model writes one when its chat template holds the `<think>`. */
export function splitAtLoneThinkTag(text: string): { thinking: string; text: string } | undefined {
  const code = createCodeTracker();
  let tracked = 0;
  for (let start = text.indexOf(CLOSE); start >= 0; start = text.indexOf(CLOSE, start + 1)) {
    const passed = text.slice(tracked, start);
    if (passed.includes("<think>")) return undefined;
    code.push(passed);
    tracked = start;
    const end = start + CLOSE.length;
    if (code.isInCode() || isMention(passed.slice(-2), text.slice(end, end + 2))) continue;
    return { thinking: text.slice(0, start).trim(), text: text.slice(end).trimStart() };
  }
  return undefined;
}
