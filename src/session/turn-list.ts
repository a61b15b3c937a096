import type { TurnInfo } from "../core/agent.ts";
import type { Entry } from "./facts.ts";
import { messagesOf } from "./transcript.ts";

/** The turns that began in the entries that were folded, and how many messages those entries hold. */
export interface TurnList {
  turns: TurnInfo[];
  messageCount: number;
}

export function foldTurnList(list: TurnList, { turnId, at, facts }: Entry): void {
  for (const fact of facts) {
    const last = list.turns.at(-1);
    if (fact.type === "turn") {
      const { messageId, origin } = fact.settings;
      const given = { ...(messageId && { messageId }), ...(origin && { origin }) };
      list.turns.push({ turnId, at, status: "running", from: list.messageCount, ...given });
    }
    if (last && fact.type === "resumed") last.status = "running";
    if (last && fact.type === "stop") last.status = fact.status;
    list.messageCount += messagesOf(fact).length;
  }
}
