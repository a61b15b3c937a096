import { createDecipheriv, createHash } from "node:crypto";
import type { Json } from "../../kit.ts";
import { type ChannelAdapter, ChannelError } from "../define.ts";
import { isSameSecret } from "../shared/signature.ts";
import type { EventHandlers } from "./events.ts";

/** Longer than the five minutes after which Feishu makes its second retry. */
const MAX_AGE_MS = 10 * 60_000;

interface Payload {
  type?: string;
  challenge?: string;
  /** The verification token. An event has it in `header`. */
  token?: string;
  header?: { token?: string; event_type: string };
  event?: object;
}

function decrypt(encrypted: string, encryptKey: string): string {
  const bytes = Buffer.from(encrypted, "base64");
  const key = createHash("sha256").update(encryptKey).digest();
  const decipher = createDecipheriv("aes-256-cbc", key, bytes.subarray(0, 16));
  return Buffer.concat([decipher.update(bytes.subarray(16)), decipher.final()]).toString();
}

function readPayload(body: Buffer, encryptKey: string): Payload | undefined {
  try {
    const outer = JSON.parse(body.toString());
    return outer.encrypt ? JSON.parse(decrypt(outer.encrypt, encryptKey)) : outer;
  } catch {
    return undefined;
  }
}

/** A timestamp is in seconds, or is a date as Go prints it: "2026-01-31 08:00:00.123 +0800 CST". */
function timeOf(timestamp: string): number {
  return /^\d+$/.test(timestamp) ? Number(timestamp) * 1000 : Date.parse(timestamp.split(" ", 3).join(" "));
}

function isSigned(headers: Headers, body: Buffer, encryptKey: string): boolean {
  const timestamp = headers.get("x-lark-request-timestamp") ?? "";
  const nonce = headers.get("x-lark-request-nonce") ?? "";
  const expected = createHash("sha256")
    .update(timestamp + nonce + encryptKey)
    .update(body)
    .digest("hex");
  const isFresh = Math.abs(Date.now() - timeOf(timestamp)) <= MAX_AGE_MS;
  return isFresh && isSameSecret(headers.get("x-lark-signature") ?? "", expected);
}

export function createWebhook(
  { encryptKey, verificationToken }: { encryptKey: string; verificationToken: string },
  handlers: EventHandlers,
): NonNullable<ChannelAdapter["webhook"]> {
  return async ({ headers, body }): Promise<Json> => {
    const payload = readPayload(body, encryptKey);
    const hasToken = isSameSecret(String(payload?.header?.token ?? payload?.token ?? ""), verificationToken);
    // Feishu does not sign the request that tests the address.
    if (hasToken && payload?.type === "url_verification") return { challenge: payload.challenge ?? "" };
    // One message for every cause, so that a sender cannot learn whether its ciphertext was well formed.
    if (!hasToken || !isSigned(headers, body, encryptKey)) {
      throw new ChannelError(
        "unauthorized",
        "The signature is wrong or stale. Check encryptKey and verificationToken.",
      );
    }
    const { header, event } = payload!;
    if (header && Object.hasOwn(handlers, header.event_type)) {
      await handlers[header.event_type]!({ ...header, ...event } as never);
    }
    return {};
  };
}
