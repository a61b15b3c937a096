import type { Message } from "../core/message.ts";
import { sentMarks } from "../core/sent-text.ts";
import type { Entry, Fact } from "./facts.ts";
import { placeResult } from "./history.ts";

/** The messages in a fact, without reference material and providers' signatures. */
export function messagesOf(fact: Fact): Message[] {
  switch (fact.type) {
    case "messages":
      return fact.messages;
    case "reply": {
      const { replay: _private, ...message } = fact.message;
      return [message];
    }
    case "partial":
      return [{ role: "assistant", content: fact.text }];
    case "result":
      return [fact.message];
    default:
      return [];
  }
}

export function foldTranscript(transcript: Message[], entry: Entry): void {
  for (const fact of entry.facts) {
    if (fact.type === "result") placeResult(transcript, fact.message);
    else for (const message of messagesOf(fact)) transcript.push(message);
    if (fact.type !== "messages" || !fact.sentMarks) continue;
    for (const [index, message] of fact.messages.entries()) {
      if (fact.sentMarks[index]) sentMarks.set(message, fact.sentMarks[index]);
    }
  }
}
