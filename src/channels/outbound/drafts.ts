// A draft is only in the memory of the process that started the turn. The answer never depends on it.
import type { SessionIds } from "../../core/agent.ts";
import type { ChannelPort } from "../../core/channel-port.ts";
import { pause } from "../../lib/abort.ts";
import { head } from "../../lib/text.ts";
import { callPlatform } from "../call-platform.ts";
import type { Channel } from "../channel.ts";
import type { ChannelChat, ChannelDraft } from "../define.ts";
import { formatMessages } from "../text/index.ts";
import type { Pacer } from "./pacer.ts";

/** A quicker answer needs no draft. */
const START_AFTER_MS = 300;
const UPDATE_EVERY_MS = 1000;
const LOOK_EVERY_MS = 200;
/** After the turn has stopped. By then another node has sent the answer, or the outbox is held up. */
const DISCARD_AFTER_MS = 5000;
const LONGEST_MS = 30 * 60_000;
const DISCARD_TIMEOUT_MS = 2000;
const MAX_DRAFTS = 1000;

export interface DraftedTurn {
  port: ChannelPort;
  chatKey: string;
  chat: ChannelChat;
  ids: SessionIds;
  turnId: string;
}

export interface Drafts {
  /** Shows the turn's text while it is written, on whichever node it runs. */
  follow(turn: DraftedTurn): void;
  /** Ends the turn's draft. Returns whether it has become the message `text`. */
  finish(turnId: string, text: string, signal: AbortSignal): Promise<boolean>;
  /** A message has been put below the chat's drafts, so an answer in their place would be out of order. */
  overtake(chatKey: string): void;
  stop(): Promise<void>;
}

interface LiveDraft {
  chatKey: string;
  draft: ChannelDraft;
  ended: AbortController;
  /** Settles when no call of the draft is under way, and none will start. */
  quiet: Promise<void>;
  timer: NodeJS.Timeout;
  text: string;
  isShown?: boolean;
  isOvertaken?: boolean;
}

export function createDrafts(channel: Channel, pacer: Pacer, canSend: () => boolean): Drafts {
  const { adapter, logger } = channel;
  const { format, rate } = adapter;
  const byTurn = new Map<string, LiveDraft>();
  const stopped = new AbortController();
  const logFailure = (error: unknown) => logger.debug({}, `A draft failed: ${channel.describe(error)}`);

  /** Keeps `live.text` up to date, until the turn stops. */
  async function readText({ port, ids, turnId }: DraftedTurn, live: LiveDraft): Promise<void> {
    const session = port.agent.session(ids);
    const { seq } = await session.status();
    if (await session.peek(turnId)) return;
    for await (const event of session.events({ after: seq, signal: live.ended.signal })) {
      if (event.turnId !== turnId) continue;
      if (event.type === "agent_end") return;
      if (event.type === "text_start" || event.type === "model_retry") live.text = "";
      if (event.type === "text_delta" && live.text.length < format.maxLength) live.text += event.delta;
    }
  }

  async function show(turn: DraftedTurn, live: LiveDraft): Promise<void> {
    const { signal } = live.ended;
    await pause(START_AFTER_MS, signal);
    let isWriting = true;
    void readText(turn, live)
      .catch(logFailure)
      .then(() => {
        isWriting = false;
        clearTimeout(live.timer);
        if (!signal.aborted) live.timer = setTimeout(discardTurn, DISCARD_AFTER_MS, turn.turnId);
      });
    for (let shownText = ""; isWriting; ) {
      const isNew = live.text.trim() !== "" && live.text !== shownText;
      if (!isNew || !canSend() || !pacer.takeForDraft(turn.chat.id)) {
        await pause(LOOK_EVERY_MS, signal);
        continue;
      }
      shownText = live.text;
      const [first] = formatMessages(head(shownText, format.maxLength), format);
      live.isShown ||= first !== undefined;
      if (first) await callPlatform(stopped.signal, (limited) => live.draft.update(first, limited));
      await pause(rate?.draftIntervalMs ?? UPDATE_EVERY_MS, signal);
    }
  }

  /** Stops the updates. Returns the draft, if people may have seen it. */
  async function end(turnId: string): Promise<LiveDraft | undefined> {
    const live = byTurn.get(turnId);
    if (!live) return undefined;
    byTurn.delete(turnId);
    clearTimeout(live.timer);
    live.ended.abort();
    await live.quiet;
    return live.isShown ? live : undefined;
  }

  async function discard({ draft }: LiveDraft): Promise<void> {
    const timeLimit = AbortSignal.timeout(DISCARD_TIMEOUT_MS);
    await callPlatform(timeLimit, (signal) => draft.discard?.(signal)).catch(logFailure);
  }

  async function discardTurn(turnId: string): Promise<void> {
    const live = await end(turnId);
    if (live) await discard(live);
  }

  return {
    follow(turn) {
      if (stopped.signal.aborted || !canSend() || byTurn.size >= MAX_DRAFTS || byTurn.has(turn.turnId)) return;
      const draft = adapter.draft?.(turn.chat);
      if (!draft) return;
      const timer = setTimeout(discardTurn, LONGEST_MS, turn.turnId);
      const ended = new AbortController();
      const live: LiveDraft = { chatKey: turn.chatKey, draft, ended, quiet: Promise.resolve(), timer, text: "" };
      byTurn.set(turn.turnId, live);
      live.quiet = show(turn, live).catch((error) => {
        if (!ended.signal.aborted) logFailure(error);
      });
    },
    async finish(turnId, text, signal) {
      const live = await end(turnId);
      if (!live) return false;
      if (live.draft.finish && !live.isOvertaken) {
        try {
          await callPlatform(signal, (limited) => live.draft.finish!(text, limited));
          return true;
        } catch (error) {
          logFailure(error);
        }
      }
      await discard(live);
      return false;
    },
    overtake(chatKey) {
      for (const live of byTurn.values()) if (live.chatKey === chatKey && live.isShown) live.isOvertaken = true;
    },
    async stop() {
      stopped.abort();
      await Promise.all([...byTurn.keys()].map(discardTurn));
    },
  };
}
