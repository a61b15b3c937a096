import { createHash, createHmac, timingSafeEqual } from "node:crypto";

const sha256 = (text: string) => createHash("sha256").update(text).digest();

/** Compares in a time that does not tell how much of `given` is right. */
export function isSameSecret(given: string | null | undefined, expected: string): boolean {
  return typeof given === "string" && timingSafeEqual(sha256(given), sha256(expected));
}

export const hmacHex = (secret: string, data: string | Buffer) =>
  createHmac("sha256", secret).update(data).digest("hex");
