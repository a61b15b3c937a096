import { ModelError, type ModelRequest } from "../../core/model.ts";
import { toModelError } from "../failure.ts";
import type { ProviderJson } from "../http/wire.ts";
import { sanitiseError } from "../sanitise-error.ts";

const LOST_CONNECTION = /terminated|fetch failed|socket|network|ECONN|EPIPE|ETIMEDOUT|finish reason/i;

/** What an AI SDK model threw, sorted by what can be done about it, and with the model's key hidden. */
export async function explainSdkError(thrown: unknown, model: object, request?: ModelRequest): Promise<ModelError> {
  return sanitiseError(classify(thrown), request, await secretsOf(model));
}

function classify(error: ProviderJson): ModelError {
  if (error instanceof ModelError) return error;
  // A provider's own error object, from inside the stream.
  if (!(error instanceof Error)) return toModelError({ body: error });
  const {
    statusCode: status,
    responseHeaders: headers,
    responseBody,
    isRetryable,
    cause,
    name,
    message,
  }: ProviderJson = error;
  if (status >= 300) return toModelError({ status, headers, body: responseBody || message });
  const isTransient =
    isRetryable || LOST_CONNECTION.test(`${message} ${cause?.message}`) || name === "AI_JSONParseError";
  return new ModelError(isTransient ? "transient" : "fatal", message);
}

/** The specification does not show a model's key, but the SDK's own providers all keep their headers here. */
async function secretsOf(model: ProviderJson): Promise<string[]> {
  try {
    const { headers } = model.config;
    return Object.entries<string>(await (typeof headers === "function" ? headers() : headers))
      .filter(([name]) => /auth|key|token|secret/i.test(name))
      .map(([, value]) => String(value).replace(/^\w+ +/, ""));
  } catch {
    return [];
  }
}
