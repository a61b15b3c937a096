// What GitHub and GitLab have in common: the bot is a user who reads and writes Markdown comments.
import { clip } from "../../kit.ts";
import { ChannelError, type ChannelHost, type ChannelMessage } from "../define.ts";

/** GitHub takes 65,536 characters, and `markAsBot` adds some. */
export const MAX_COMMENT_LENGTH = 65_000;
const MAX_DESCRIPTION_LENGTH = 4000;

// A machine user looks like a person, so Belay marks its comments. Readers do not see the mark.
const BOT_MARK = "<!-- belay -->";

export const markAsBot = (text: string) => `${text}\n\n${BOT_MARK}`;
export const isMarkedAsBot = (body: string) => body.trimEnd().endsWith(BOT_MARK);

/** Code, a quoted line or an HTML comment, in which a name is no mention; or else a mention. */
const MENTIONS = /```.*?(?:```|$)|`[^`\n]*`|(?<![^\n]) {0,3}>[^\n]*|<!--.*?(?:-->|$)|(?<![\w/])@([\w./-]*[\w-]) ?/gs;

/** Reads a comment. The quoted lines that it starts with are what it replies to. */
export function readComment(body: string, botName: string): Pick<ChannelMessage, "text" | "quote" | "isForBot"> {
  let isForBot = false;
  const rest = body.replaceAll("\r\n", "\n").replace(MENTIONS, (match, name?: string) => {
    if (name?.toLowerCase() !== botName.toLowerCase()) return match;
    isForBot = true;
    return "";
  });
  const [quoted = ""] = rest.match(/^(?:>.*(?:\n|$))+/) ?? [];
  const quote = quoted.replace(/^> ?/gm, "").trim() || undefined;
  return { text: rest.slice(quoted.length).trim(), quote, isForBot };
}

/** What the model is told about an issue, or about a pull or merge request. */
export function describeTopic(place: string, title: string, description?: string | null): string {
  return [`${place}: ${title}`, clip(description ?? "", MAX_DESCRIPTION_LENGTH)].filter(Boolean).join("\n\n");
}

/** The error for a response that is not a success. */
export async function errorOf(platform: string, response: Response): Promise<Error> {
  const { status, headers } = response;
  const reason = clip(await response.text(), 300);
  const message = `${platform} answered ${status}: ${reason}`;
  const isUsedUp = headers.get("x-ratelimit-remaining") === "0";
  // GitHub also reports its rate limits as 403 and 422.
  if (status === 429 || isUsedUp || /rate limit|too quickly/i.test(reason)) {
    const resetMs = isUsedUp ? Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now() : 60_000;
    const retryAfterMs = headers.has("retry-after") ? Number(headers.get("retry-after")) * 1000 : resetMs;
    return new ChannelError("rate_limited", message, { retryAfterMs: retryAfterMs >= 0 ? retryAfterMs : undefined });
  }
  if (status === 401 || /insufficient_scope/.test(reason)) {
    return new ChannelError("unauthorized", `${platform} refused \`token\`. Make a new one. ${message}`);
  }
  // A locked issue, or a repository that has moved or that the token does not cover.
  return status < 500 && status !== 408 ? new ChannelError("rejected", message) : new Error(message);
}

export async function downloadFile(platform: string, host: ChannelHost, url: string, init: RequestInit) {
  let response = await host.fetch(url, init);
  // The file may be at a signed address on another host, which must not get the token.
  const location = response.headers.get("location");
  if (location) response = await host.fetch(new URL(location, url), { signal: init.signal });
  if (!response.ok) throw await errorOf(platform, response);
  return new Uint8Array(await response.arrayBuffer());
}
