import type { Input } from "../../core/message.ts";
import { textOf } from "../../core/message.ts";
import { referenceMessage, wrapAsReferences } from "../../engine/context/references.ts";
import { cronTicks } from "../../lib/times.ts";
import { channelOf, withChannelExtra } from "../../session/channel.ts";
import { laterTurnSettings, turnIdentity } from "../../session/control.ts";
import type { ItemOf } from "../../session/inbox.ts";
import type { NextAction } from "../../session/next-action.ts";
import { taskResult } from "../../session/stop.ts";
import { repeatedTimer } from "../../session/timers.ts";
import type { Runtime } from "../runtime.ts";
import { consumeItem } from "./inbox-reader.ts";
import type { LeasedSession } from "./leased-session.ts";

const ANSWER_AGAIN = "That answer could not be used. Answer again.";

export type TurnAction = Extract<NextAction, { do: "start" | "deliver" | "continue" | "resume" }>;

/** Stores a repeating timer's next tick, in the commit that starts this one. Ticks that were missed are skipped. */
function repeatTimer({ journal, key }: LeasedSession, timer: ItemOf<"timer">): void {
  const next = timer.repeat && cronTicks(timer.repeat.cron, timer.repeat.timeZone)(journal.now());
  if (next) journal.apply({ send: [{ sessionId: key.sessionId, item: repeatedTimer(timer, next) }] });
}

/** Appends the fact that starts or resumes the turn. Returns the input that is still to be added to the context. */
export function beginTurn(runtime: Runtime, session: LeasedSession, action: TurnAction): Input {
  const { journal } = session;
  const { turn } = journal.control;
  switch (action.do) {
    case "start": {
      const { item } = action;
      journal.beginTurn(item.id);
      const { direct, heritage } = item.type === "turn" ? item : {};
      const given =
        item.type === "steer"
          ? {
              ...(item.identity ?? turnIdentity(journal.control)),
              origin: item.origin,
              displayRanges: item.displayRanges,
            }
          : item.settings;
      const settings = withChannelExtra(given, channelOf(journal.control, session.key.sessionId));
      journal.append({ type: "turn", settings, direct, heritage });
      consumeItem(journal, item);
      if (item.type === "timer") repeatTimer(session, item);
      return item.input;
    }
    case "deliver": {
      const results = action.tasks.map((task) => textOf(taskResult(task).content));
      // Wrapped, so that a child's words cannot pass for the user's.
      const { content, ranges } = wrapAsReferences("background result", results);
      journal.beginTurn(`turn_${runtime.services.world.unique()}`);
      journal.append({
        type: "turn",
        settings: { ...laterTurnSettings(journal.control), origin: { kind: "background" }, displayRanges: ranges },
      });
      journal.append({ type: "told", taskIds: action.tasks.map(({ id }) => id) });
      return content;
    }
    case "resume": {
      const { withheld, status } = turn!.stop ?? {};
      journal.append({ type: "resumed", direct: action.item?.direct });
      // Some providers refuse a request that ends with the model's own words.
      if (status === "failed" && turn!.iters && journal.context.messages.at(-1)?.role === "assistant") {
        journal.append({ type: "reference", message: referenceMessage("resumed", ANSWER_AGAIN) });
      }
      if (action.item) consumeItem(journal, action.item);
      return withheld ?? [];
    }
    case "continue":
      return [];
  }
}

/** A turn that delivers background results has no id until it begins. */
export function turnIdOf({ journal }: LeasedSession, action: TurnAction): string {
  if (action.do === "start") return action.item.id;
  if (action.do === "deliver") return "";
  return journal.control.turn!.id;
}
