// Sessions keep what was said. This file keeps a forgotten text in them from becoming a fact again.
import { type Message, type Session, textOf } from "../../kit.ts";
import { type Forgotten, holds } from "./forget.ts";

export interface ForgottenFilter {
  /** A message's `text` without the sentences that hold a forgotten text. */
  cleanMessage(message: Message, text: string): Promise<string>;
  /** Whether a fact that was extracted from `source` may be saved. */
  allowsFact(fact: string, source: string): boolean;
}

function withoutSentences(text: string, forgotten: readonly Forgotten[]): string {
  const isClean = (part: string) => !forgotten.some((each) => holds(part, each));
  const segmenter = new Intl.Segmenter(undefined, { granularity: "sentence" });
  const sentences = Array.from(segmenter.segment(text), ({ segment }) => segment);
  const rest = sentences.filter(isClean).join("");
  // A text that runs over the end of a sentence is still there.
  return isClean(rest) ? rest : "";
}

/** When each user's message that holds a forgotten text was last said. A fork keeps the times of its original. */
async function readMentions(session: Session, forgotten: readonly Forgotten[]): Promise<Map<string, number>> {
  const mentions = new Map<string, number>();
  let inCommit: string[] = [];
  for await (const event of session.events({ follow: false })) {
    // The request to forget is not a new mention. It is found by its turn, because the clocks may differ.
    const isRequest = forgotten.some(({ turnId }) => turnId === event.turnId);
    if (!isRequest && (event.type === "agent_start" || event.type === "input_added")) {
      inCommit.push(...(event.input ?? []).map(({ content }) => textOf(content)));
    }
    // Only the last event of a commit has `at`.
    if (event.at === undefined) continue;
    for (const text of inCommit) if (forgotten.some((each) => holds(text, each))) mentions.set(text, event.at);
    inCommit = [];
  }
  return mentions;
}

/** What the user says again after it was forgotten passes, so that it can be remembered again. */
export function createForgottenFilter(session: Session, forgotten: readonly Forgotten[]): ForgottenFilter {
  let mentions: Promise<Map<string, number>> | undefined;
  return {
    async cleanMessage(message, text) {
      const held = forgotten.filter((each) => holds(text, each));
      if (!held.length) return text;
      mentions ??= readMentions(session, forgotten);
      const saidAt = message.role === "user" ? ((await mentions).get(textOf(message.content)) ?? 0) : 0;
      return withoutSentences(
        text,
        held.filter(({ at }) => saidAt <= at),
      );
    },
    allowsFact: (fact, source) => forgotten.every((each) => !holds(fact, each) || holds(source, each)),
  };
}
