import { createHash } from "node:crypto";
import { canonicalJson } from "../core/json.ts";

/** A short hash that is the same for equal JSON values, whatever the order of their keys. */
export function fingerprint(value: unknown): string {
  return createHash("sha256").update(canonicalJson(value)).digest("base64url").slice(0, 22);
}

export const callFingerprint = (name: string, args: unknown): string => fingerprint([name, args]);
