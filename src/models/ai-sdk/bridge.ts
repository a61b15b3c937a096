import { type AiSdkModel, type Model, ModelError } from "../../core/model.ts";
import { traceContext } from "../../lib/trace-context.ts";
import { toModelError } from "../failure.ts";
import type { ProviderJson } from "../http/wire.ts";
import { sanitiseError } from "../sanitise-error.ts";
import { promptOf } from "./prompt.ts";
import { partReader } from "./reader.ts";

const LOST_CONNECTION = /terminated|fetch failed|socket|network|ECONN|EPIPE|ETIMEDOUT|finish reason/i;

/** Calls a Vercel AI SDK language model directly, so that the SDK's own loop and retries stay out of it. */
export function bridge(model: AiSdkModel): Model["generate"] {
  const vendor = `ai-sdk:${model.provider}`;
  return async (request, call) => {
    const tools = request.tools.map(({ name, description, parameters }) => ({
      type: "function",
      name,
      description,
      inputSchema: parameters,
    }));
    const reader = partReader(call, vendor);
    let parts: ReadableStreamDefaultReader | undefined;
    const cancel = () => void parts?.cancel().catch(() => {});
    call.signal.addEventListener("abort", cancel);
    try {
      const { stream } = await model.doStream({
        prompt: promptOf(request, model.specificationVersion, vendor),
        ...(tools.length && { tools, toolChoice: { type: request.toolChoice ?? "auto" } }),
        abortSignal: call.signal,
        ...(traceContext.isOn() && { headers: await traceContext.headers() }),
      });
      parts = stream.getReader();
      call.signal.throwIfAborted();
      for (let next = await parts.read(); !next.done; next = await parts.read()) {
        call.alive();
        reader.read(next.value);
      }
      return reader.finish();
    } catch (thrown) {
      cancel();
      call.signal.throwIfAborted();
      throw sanitiseError(classify(thrown), request, await secretsOf(model));
    } finally {
      call.signal.removeEventListener("abort", cancel);
    }
  };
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
  const passing = isRetryable || LOST_CONNECTION.test(`${message} ${cause?.message}`) || name === "AI_JSONParseError";
  return new ModelError(passing ? "transient" : "fatal", message);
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
