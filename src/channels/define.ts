// What an adapter for a chat platform is written against.
import type { Awaitable, Json } from "../core/json.ts";
import type { Logger } from "../core/logger.ts";
import type { Check } from "../lib/check.ts";

/** A place where people talk to the bot. It is stored as it came with the chat's latest message. */
export interface ChannelChat {
  id: string;
  isGroup: boolean;
  /** Each thread of a group has a session of its own. A direct chat has one session, whatever its threads. */
  threadId?: string;
  /** What the model is told about the place, such as "pull request 12 of port/ships: Fix the crane". */
  title?: string;
  /** Whatever else the adapter needs to reply. No model, event or log is shown it. */
  data?: Json;
}

export interface ChannelFile {
  name: string;
  /** In bytes, if the platform says. */
  size?: number;
  /** What the adapter's `download` needs. It is stored. */
  reference: Json;
}

/** What a person said or pressed. An adapter drops the bot's own messages. */
export interface ChannelMessage {
  /** The same each time that the platform delivers it, and unique in its chat. */
  id: string;
  chat: ChannelChat;
  sender: { id: string; name?: string; isBot?: boolean };
  /** Without the mention of the bot. */
  text?: string;
  /** In a group: it mentions the bot, replies to it, or is a command for it. Other messages are ignored. */
  isForBot?: boolean;
  /** The text of the message that it quotes. */
  quote?: string;
  /** Images too. */
  files?: ChannelFile[];
  /** Facts for tools, which read them in `ctx.extra.channel.details`. */
  details?: Json;
  /** What the adapter's `complete` needs. It is stored. */
  reference?: Json;
  /** The `value` of the button that was pressed. `id` then names the press. */
  button?: string;
}

export interface ChannelButton {
  /** Plain text. */
  label: string;
  /** At most 64 ASCII letters, digits and colons. */
  value: string;
}

export interface ChannelSend {
  /** 32 hexadecimal digits, the same in every attempt, for a platform that can drop a repeat. */
  id: string;
  signal: AbortSignal;
}

/** An answer that is shown while it is written. Its methods are called one at a time, with text as `send` gets it. */
export interface ChannelDraft {
  /** Shows the whole text so far. After a failure the draft is not updated again. */
  update(text: string, signal: AbortSignal): Promise<void>;
  /** Makes the draft the answer's first message. Without it, or if it fails, that message goes through `send`. */
  finish?(text: string, signal: AbortSignal): Promise<void>;
  /** Removes or closes a draft that was not finished. */
  discard?(signal: AbortSignal): Promise<void>;
}

/** How a model's Markdown becomes messages. */
export interface ChannelFormat {
  /** `markdown` is for any chat tool that reads Markdown itself, and `github` for GitLab too. */
  dialect: "plain" | "markdown" | "telegram" | "slack" | "github" | "dingtalk";
  /** The longest message, after it is put in the dialect. */
  maxLength: number;
  /** What `maxLength` counts. By default, UTF-16 code units. */
  unit?: "characters" | "bytes";
}

/** One configured channel's link to its platform. It has `webhook` or `connect`. */
export interface ChannelAdapter {
  format: ChannelFormat;
  /** Whether `send` shows buttons. Without them, people answer in words. */
  hasButtons?: boolean;
  /** The most messages that the platform takes. Belay waits to stay under them. */
  rate?: { perSecond?: number; perChatPerMinute?: number; draftIntervalMs?: number };
  /** Tries the credentials, for `belay doctor`. Returns the bot's name. */
  check(signal: AbortSignal): Promise<string>;
  /**
   * Handles `POST /v1/channels/{name}`: verifies it, and awaits `host.receive`. A wrong or stale signature is an
   * `unauthorized` error. What it returns is sent as JSON, with status 200.
   */
  webhook?(request: { headers: Headers; body: Buffer; signal: AbortSignal }): Promise<Json | undefined>;
  /**
   * Holds a socket, or polls, until `signal` is aborted or the connection is lost. It calls `onOpen` once it is
   * connected. Belay runs it on one node at a time, and again with back-off after it ends, so it does not reconnect.
   */
  connect?(connection: { signal: AbortSignal; onOpen(): void }): Promise<void>;
  /** Messages go out through the connection, so only the node that holds it sends. */
  sendsOnConnection?: boolean;
  /** Sends one message, whose text is in the dialect and fits the limit. If it throws, it is called again later. */
  send(chat: ChannelChat, message: ChannelSend & { text: string; buttons?: ChannelButton[] }): Promise<void>;
  /** Without it, the chat is told the file's name. */
  sendFile?(
    chat: ChannelChat,
    file: ChannelSend & { name: string; mediaType: string; data: Uint8Array },
  ): Promise<void>;
  /**
   * Looks up what the event lacked, after it was acknowledged. It is given no `text` or `quote`, and may add a `quote`,
   * `files` and the sender's name. If it fails, the message goes on as it is.
   */
  complete?(message: ChannelMessage, signal: AbortSignal): Promise<ChannelMessage>;
  /** Fetches a file of a message, as soon as the message was acknowledged, on any node. */
  download?(reference: Json, signal: AbortSignal): Promise<Uint8Array | { data: Uint8Array; name?: string }>;
  /** Returns `undefined` for a chat that can show no draft. It sends nothing before the first `update`. */
  draft?(chat: ChannelChat): ChannelDraft | undefined;
  /** The direct chat with a person who may never have written, for approvals and sign-in links. */
  directChat?(personId: string, signal: AbortSignal): Awaitable<ChannelChat>;
}

/** What Belay gives an adapter. */
export interface ChannelHost {
  /** Resolves once the message is on disk or is ignored. Acknowledge it only then, and not if this rejects. */
  receive(message: ChannelMessage): Promise<void>;
  /** Like `fetch`, but it obeys `HTTPS_PROXY`, follows no redirect, reads at most 32 MB, and keeps URLs out of errors. */
  fetch(url: string | URL, init?: RequestInit): Promise<Response>;
  /** It hides the values of the channel's settings. */
  logger: Logger;
}

export interface ChannelKind<Settings = never> {
  /** Checks the channel's own settings: all but `kind`, `agent`, `allow`, `users` and `tenant`. */
  settings?: Check;
  /** It must not connect or call the platform. */
  create(settings: Settings, host: ChannelHost): Awaitable<ChannelAdapter>;
}

/**
 * Defines a kind of channel, to give as a channel's `kind`.
 *
 * @example
 * const pager = defineChannel<{ token: string }>({
 *   create: ({ token }, host) => ({ format: { dialect: "plain", maxLength: 160 }, check: whoAmI, webhook, send }),
 * });
 * await createServer({ agents, channels: { pager: { kind: pager, token, agent: "support", allow: "*" } } });
 */
export function defineChannel<Settings = Record<string, unknown>>(kind: ChannelKind<Settings>): ChannelKind<Settings> {
  return kind;
}

/**
 * A failure that an adapter understands. Any other error is tried again with back-off.
 *
 * - `unauthorized`: a webhook's signature is wrong or stale, or the platform refuses the credentials.
 * - `rate_limited`: try again after `retryAfterMs`.
 * - `rejected`: the platform will never take this message, as when the person has blocked the bot.
 *
 * @example
 * if (response.status === 429) throw new ChannelError("rate_limited", "Too many messages", { retryAfterMs: 2000 });
 */
export class ChannelError extends Error {
  override readonly name = "ChannelError";
  readonly code: "unauthorized" | "rate_limited" | "rejected";
  readonly retryAfterMs?: number;

  constructor(code: ChannelError["code"], message: string, options: { retryAfterMs?: number } = {}) {
    super(message);
    this.code = code;
    this.retryAfterMs = options.retryAfterMs;
  }
}
