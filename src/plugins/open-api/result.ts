import { clip, decodeText, errorMessage, isBinary, isDocument, parseExactJson, readDocument } from "../../kit.ts";
import { fieldsOf } from "./document.ts";
import type { HttpResponse } from "./http.ts";
import { JSON_TYPE } from "./operations.ts";

const MAX_RESPONSE_MB = 5;
export const MAX_RESPONSE_BYTES = MAX_RESPONSE_MB * 1024 * 1024;
const MAX_ERROR_CHARS = 8000;

type Redact = (text: string) => string;

async function bodyText({ bytes, headers, isCut }: HttpResponse, signal: AbortSignal): Promise<string> {
  const type = headers["content-type"] ?? "";
  const notShown = `${bytes.length}${isCut ? " or more" : ""} bytes of ${type || "data"}: not shown`;
  if (isDocument(bytes) && !isCut) {
    // The call itself worked, so a file that cannot be read is no error.
    return readDocument(bytes, { signal }).then(
      ({ markdown }) => markdown,
      (error) => `[${notShown}. ${errorMessage(error)}]`,
    );
  }
  if (await isBinary(bytes)) return `[${notShown}]`;
  const { text } = await decodeText(bytes, /charset="?([\w-]+)/i.exec(type)?.[1]);
  return isCut ? `[Only the first ${MAX_RESPONSE_MB} MB of the answer were read. Ask for less.]\n${text}` : text;
}

/** JSON as a value, so that workflows and scripts can use its fields. */
function jsonValue(text: string, redact: Redact): unknown {
  try {
    // It is written again first, because the server may have escaped the characters of a secret.
    const json = redact(JSON.stringify(parseExactJson(text)));
    const value = JSON.parse(json);
    const looksLikeParts = [value].flat().every((each) => fieldsOf(each).type === "image");
    // The engine would hand such a value to the model as an image to download.
    return looksLikeParts && json !== "[]" ? json : value;
  } catch {
    return redact(text);
  }
}

function statusLine({ status, headers }: HttpResponse): string {
  const shown = ["location", "retry-after"].filter((name) => headers[name]);
  return [`HTTP ${status}`, ...shown.map((name) => `${name}: ${headers[name]}`)].join("\n");
}

/** What the tool returns. Throws if the status is 400 or above. */
export async function toResult(response: HttpResponse, redact: Redact, signal: AbortSignal): Promise<unknown> {
  const { status, headers } = response;
  const text = await bodyText(response, signal);
  if (status >= 400) throw new Error(clip(redact(`${statusLine(response)}\n${text}`.trim()), MAX_ERROR_CHARS));
  if (status >= 300) return redact(`${statusLine(response)}\nThe redirect was not followed.`);
  if (!text) return redact(statusLine(response));
  return JSON_TYPE.test(headers["content-type"] ?? "") ? jsonValue(text, redact) : redact(text);
}
