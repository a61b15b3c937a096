// What a platform's loopback stand-in gives to the conformance suite in `conformance.fixture.ts`.
import type { ChannelButton } from "./define.ts";

/** A message of the bot as people see it, after edits. */
export interface Shown {
  /** A person's id for their direct chat, or else the `group` of a `Said`. */
  to: string;
  text: string;
  buttons?: ChannelButton[];
  file?: { name: string; data: Buffer };
}

/** Something that a person says. The suite's ids of people and groups are digits, such as "1001" and "77". */
export interface Said {
  from: string;
  text: string;
  /** All that is said in one group is in one thread. Without it, this is the person's direct chat. */
  group?: string;
  /** In a group, the bot is mentioned unless this is `false`. */
  mentionsBot?: boolean;
  /** The sender is the bot itself, or another bot. */
  bot?: "self" | "other";
  quote?: string;
  /** A name that ends in .png is sent as the platform sends an image. */
  file?: { name: string; data: Buffer };
}

/**
 * Delivers one event; calling it again is the platform's redelivery. It waits for a connection if there is none.
 * It resolves to whether the event was acknowledged: `false` for a refusal or a lost connection, and it never rejects.
 */
export type Deliver = () => Promise<boolean>;

export interface StandIn {
  /** `kind`, `baseURL` and the credentials. */
  settings: Record<string, unknown>;
  /** The same with credentials that the platform refuses. */
  refusedSettings: Record<string, unknown>;
  /** The suite sets it to the channel's webhook, each time that a server starts. */
  webhookUrl?: string;
  /** In the order in which they were sent. A draft is listed only once it is finished. */
  shown: Shown[];
  /** Every text that a draft has had. */
  drafts: string[];
  /**
   * The suite sets it. The stand-in awaits it for each call that sends a message, a file or the end of a draft:
   * "before" it adds to `shown`, and "after" that but before it answers. To "fail" is to answer as the platform does when
   * it is down, and to "limit" as it does over its rate, with the shortest wait. Both add nothing to `shown`.
   */
  onSend?(moment: "before" | "after"): Promise<"fail" | "limit" | undefined>;
  message(said: Said): Deliver;
  /** An event of a type that the adapter does not know. */
  unknownEvent(): Deliver;
  /** Where the platform has buttons. */
  press?(from: string, message: Shown, button: ChannelButton): Deliver;
  /** For a webhook: posts `said` with each wrong, missing or stale signature, and gives the statuses. */
  forge?(said: Said): Promise<number[]>;
  /** For a socket or a poll: how many are open, and a way to cut them. */
  connections?: { count(): number; drop(): void };
  close(): Promise<void>;
}

/** One adapter in one mode, such as Slack by webhook. */
export interface Platform {
  name: string;
  start(): Promise<StandIn>;
  /** What the platform lacks. The suite skips those cases; with no direct chats, it says everything in a group. */
  lacks?: ("directChats" | "acknowledgements" | "quotes" | "filesIn" | "filesOut" | "drafts" | "otherBots")[];
  /** The longest message. The stand-in refuses a longer one, as the platform does. */
  maxLength: number;
}
