import { createHash } from "node:crypto";
import { canonicalJson } from "../core/json.ts";

/** The same short text for equal JSON values. */
export function fingerprint(value: unknown): string {
  return createHash("sha256").update(canonicalJson(value)).digest("base64url").slice(0, 22);
}

export const callFingerprint = (name: string, args: unknown): string => fingerprint([name, args]);
