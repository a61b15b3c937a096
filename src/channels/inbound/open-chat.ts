import type { ChannelPort, ChatReply, ReplyOwner } from "../../core/channel-port.ts";
import type { Delivery } from "../../core/store.ts";
import type { Channel } from "../channel.ts";
import type { ChatState, Plan } from "../chats.ts";
import type { Drafts } from "../outbound/drafts.ts";

/** A chat while this process has its lease and handles one of its items. */
export interface OpenChat {
  channel: Channel;
  port: ChannelPort;
  drafts: Drafts;
  chatKey: string;
  itemId: string;
  /** Changes are stored by the commit that removes the item. */
  state: ChatState;
  signal: AbortSignal;
  /** Set if an earlier attempt at this item stored a plan. */
  earlierPlan?: Plan;
  savePlan(plan: Plan): Promise<void>;
  /** Rejects if the chat's lease has been lost. */
  checkLease(): Promise<void>;
  /** Rejects, and delivers nothing, if the chat's lease has been lost. */
  deliver(delivery: Delivery): Promise<void>;
  /** Both are sent by the commit that removes the item. */
  reply(reply: ChatReply, owner: ReplyOwner): void;
  say(text: string): void;
}
