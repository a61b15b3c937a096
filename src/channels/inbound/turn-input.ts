// What the model is shown of a message, beside its text.
import type { ContextPart } from "../../core/channel-port.ts";
import { pause } from "../../lib/abort.ts";
import { clip } from "../../lib/text.ts";
import { callPlatform, FILE_TIMEOUT_MS } from "../call-platform.ts";
import { ChannelError, type ChannelFile, type ChannelMessage } from "../define.ts";
import type { OpenChat } from "./open-chat.ts";

const MAX_FILES = 10;
/** For the files of one message together. */
const MAX_FILE_BYTES = 20 * 1024 * 1024;
const MAX_QUOTE_LENGTH = 4000;
const DOWNLOAD_ATTEMPTS = 3;
const DOWNLOAD_RETRY_MS = 500;
const TOO_LARGE = "the files of one message may have 20 MB";

export function withQuote(text: string, quote: string | undefined): string {
  if (!quote?.trim()) return text;
  return `${clip(quote.trim(), MAX_QUOTE_LENGTH).replace(/^/gm, "> ")}\n\n${text}`.trimEnd();
}

async function complete({ channel, signal }: OpenChat, message: ChannelMessage): Promise<ChannelMessage> {
  const { adapter, logger } = channel;
  if (!adapter.complete) return message;
  try {
    return await callPlatform(signal, (limited) => adapter.complete!(message, limited));
  } catch (error) {
    signal.throwIfAborted();
    logger.warn({}, `A message's quotation or sender could not be looked up: ${channel.describe(error)}`);
    return message;
  }
}

/** `undefined` if the platform does not give it. */
async function download({ channel, signal }: OpenChat, file: ChannelFile) {
  const { adapter, logger } = channel;
  for (let attempt = 1; adapter.download; attempt++) {
    try {
      const got = await callPlatform(signal, (limited) => adapter.download!(file.reference, limited), FILE_TIMEOUT_MS);
      const { data, name = file.name } = got instanceof Uint8Array ? { data: got } : got;
      return { name, bytes: Buffer.from(data) };
    } catch (error) {
      signal.throwIfAborted();
      logger.warn({ attempt }, `A file could not be fetched: ${channel.describe(error)}`);
      if (attempt === DOWNLOAD_ATTEMPTS || (error instanceof ChannelError && error.code !== "rate_limited")) break;
      await pause(DOWNLOAD_RETRY_MS * attempt, signal);
    }
  }
  return undefined;
}

/** Fetches a message's files, and whatever else its event lacked. The model is told of a file that it does not get. */
export async function readContext(
  chat: OpenChat,
  stored: ChannelMessage,
): Promise<{ message: ChannelMessage; context: ContextPart[] }> {
  const message = await complete(chat, stored);
  const context: ContextPart[] = [];
  const leaveOut = ({ name }: ChannelFile, why: string) =>
    context.push({ type: "text", text: `[The file ${JSON.stringify(clip(name, 200))} is left out: ${why}.]` });
  let room = MAX_FILE_BYTES;
  for (const [index, file] of (message.files ?? []).entries()) {
    if (index >= MAX_FILES || (file.size ?? 0) > room) {
      leaveOut(file, index >= MAX_FILES ? `one message may have ${MAX_FILES} files` : TOO_LARGE);
      continue;
    }
    const got = await download(chat, file);
    if (!got || got.bytes.length > room) {
      leaveOut(file, got ? TOO_LARGE : "it could not be fetched");
      continue;
    }
    room -= got.bytes.length;
    context.push({ type: "file", ...got });
  }
  const quote = withQuote("", message.quote);
  if (quote) context.push({ type: "text", text: `[The message replies to this:]\n${quote}` });
  return { message, context };
}
