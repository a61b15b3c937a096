import { randomUUID } from "node:crypto";
import { type Logger, unlessAborted } from "../../kit.ts";
import { ChannelError } from "../define.ts";
import { holdSocket, type Socket } from "../shared/socket.ts";
import type { Callback } from "./read-message.ts";

export interface WeComSettings {
  botId: string;
  secret: string;
  baseURL?: string;
}

/** Sends a command and waits for its receipt. A reply to a callback is sent under the callback's `requestId`. */
export type Command = <T>(name: string, body: object, signal: AbortSignal, requestId?: string) => Promise<T>;

interface Frame {
  cmd?: string;
  headers: { req_id: string };
  body?: unknown;
  errcode?: number;
  errmsg?: string;
}

interface ConnectionOptions {
  signal: AbortSignal;
  logger: Logger;
  onSubscribed(command: Command): void;
  onCallback(callback: Callback, requestId: string, command: Command): Promise<void>;
}

const RECEIPT_TIMEOUT_MS = 15_000;
const BUSY = -1;
const RATE_LIMITED = [45009, 45033, 846607];
/** A wrong user, size, type, parameter, length or group. */
const REJECTED = [40003, 40006, 40008, 40058, 45002, 93001, 93006];

/** A receipt with a code that says nothing about whether to try again. */
export class ReceiptError extends Error {
  readonly errcode: number;

  constructor(errcode: number, message: string) {
    super(message);
    this.errcode = errcode;
  }
}

function errorOf(command: string, errcode: number, errmsg = "no reason given"): Error {
  const cause = `${errmsg} (${errcode})`;
  if (RATE_LIMITED.includes(errcode)) {
    return new ChannelError("rate_limited", `WeCom limits the rate, or the chat never wrote to the bot: ${cause}`);
  }
  if (command === "aibot_subscribe" && errcode !== BUSY) {
    return new ChannelError("unauthorized", `WeCom refused the credentials: ${cause}. Check botId and secret.`);
  }
  if (REJECTED.includes(errcode)) return new ChannelError("rejected", `WeCom rejected the message: ${cause}`);
  return new ReceiptError(errcode, `WeCom failed: ${cause}`);
}

/** Holds the bot's one socket, which carries messages both ways. */
export async function holdConnection(settings: WeComSettings, options: ConnectionOptions): Promise<void> {
  const { botId, secret, baseURL = "wss://openws.work.weixin.qq.com" } = settings;
  const { signal, logger } = options;
  /** Oldest first. Replies to one callback share its id, and their receipts come in order. */
  const awaited: { requestId: string; resolve(receipt: Frame): void; reject(error: Error): void }[] = [];
  const lost = new Error("The connection to WeCom was lost.");
  let open: Socket | undefined;

  async function exchange(cmd: string, body: object, requestId: string): Promise<Frame> {
    const socket = open;
    if (!socket) throw lost;
    // A late receipt would be taken for that of the next reply, so the socket cannot be used after a time-out.
    const timer = setTimeout(() => socket.close(new Error("WeCom sent no receipt.")), RECEIPT_TIMEOUT_MS);
    const receipt = new Promise<Frame>((resolve, reject) => awaited.push({ requestId, resolve, reject }));
    socket.send({ cmd, headers: { req_id: requestId }, body });
    return receipt.finally(() => clearTimeout(timer));
  }

  const command: Command = async <T>(name: string, body: object, signal: AbortSignal, requestId?: string) => {
    signal.throwIfAborted();
    const receipt = await unlessAborted(signal, exchange(name, body, requestId ?? `${name}_${randomUUID()}`));
    if (receipt.errcode) throw errorOf(name, receipt.errcode, receipt.errmsg);
    return receipt.body as T;
  };

  function onOpen(socket: Socket): void {
    open = socket;
    command("aibot_subscribe", { bot_id: botId, secret }, signal)
      .then(() => options.onSubscribed(command))
      .catch(socket.close);
  }

  async function onText(text: string, socket: Socket): Promise<void> {
    // WeCom leaves control characters in a person's text unescaped, which JSON does not allow.
    const frame: Frame = JSON.parse(text.replace(/[^\P{Cc}\t\n]/gu, ""));
    const requestId = frame.headers?.req_id;
    if (frame.cmd === "aibot_msg_callback" || frame.cmd === "aibot_event_callback") {
      const callback = frame.body as Callback;
      if (callback.event?.eventtype !== "disconnected_event") return options.onCallback(callback, requestId, command);
      return socket.close(new Error("Another program connected as this bot, and WeCom allows only one."));
    }
    const index = awaited.findIndex((each) => each.requestId === requestId);
    if (index >= 0) awaited.splice(index, 1)[0]!.resolve(frame);
  }

  const ping = (socket: Socket) => socket.send({ cmd: "ping", headers: { req_id: `ping_${randomUUID()}` } });
  try {
    await holdSocket(baseURL, { signal, logger, onOpen, onText, ping });
  } finally {
    open = undefined;
    for (const { reject } of awaited.splice(0)) reject(lost);
  }
}
