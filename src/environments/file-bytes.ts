import { BelayError } from "../core/errors.ts";
import { quoted } from "./paths.ts";

/** The most that is read in one piece, and the largest file that a store keeps. */
export const MAX_FILE_BYTES = 128 * 1024 * 1024;

export const tooLarge = (path: string): BelayError =>
  new BelayError(
    "invalid_input",
    `${quoted(path)} is over the limit of ${MAX_FILE_BYTES >> 20} MB. Handle it in parts.`,
  );

export const bytesOf = (data: string | Uint8Array): Uint8Array => (typeof data === "string" ? Buffer.from(data) : data);
