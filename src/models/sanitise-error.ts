import { ModelError, type ModelRequest } from "../core/model.ts";
import { clip } from "../lib/text.ts";
import { kindOfStatus } from "./failure.ts";
import { hasImage } from "./history.ts";

/** Shortens the message and hides `secrets`. The kind stays `image` only if `request` has an image. */
export function sanitiseError(
  error: ModelError,
  request: ModelRequest | undefined,
  secrets: string[],
  advice?: string,
): ModelError {
  const mistaken = error.kind === "image" && !request?.messages.some((message) => hasImage(message.content));
  const said = clip(redact(error.message, secrets), 600);
  const message = advice ? `${said.replace(/\.?$/, ".")} ${advice}` : said;
  return new ModelError(mistaken ? kindOfStatus(error.status) : error.kind, message, error);
}

/** `text` without `secrets`. A short one is hidden only as a whole word, so that "test" leaves "latest" alone. */
function redact(text: string, secrets: string[]): string {
  let clean = text;
  for (const secret of secrets.filter(Boolean).sort((a, b) => b.length - a.length)) {
    const escaped = secret.replace(/[^\w]/g, "\\$&");
    clean = clean.replace(new RegExp(secret.length < 8 ? `(?<!\\w)${escaped}(?!\\w)` : escaped, "g"), "[hidden]");
  }
  return clean.replace(/\b(sk|gsk|xai)[-_][\w*-]{16,}|(?<=\bBearer )[\w.~+/=-]{16,}/g, "[hidden]");
}
