import { type Model, type ModelCall, ModelError, type ModelReply, type ModelRequest } from "../../core/model.ts";
import { requestTokens } from "../../lib/request-tokens.ts";
import { traceContext } from "../../lib/trace-context.ts";
import { cacheKeyOf } from "../cache.ts";
import type { Endpoint } from "../endpoint.ts";
import { toModelError } from "../failure.ts";
import { createRequestWriter, refusesForm } from "./request-writer.ts";
import { readError, readReply } from "./response.ts";
import { createTransport } from "./transport.ts";
import type { Wire } from "./wire.ts";

/** A model that sends requests to `endpoint` in the format of `wire`. */
export async function httpModel(endpoint: Endpoint, wire: Wire): Promise<Model["generate"]> {
  const { quirks } = endpoint;
  const wireHeaders = { accept: "text/event-stream, application/json", ...wire.headers };
  const { post, explain } = await createTransport(endpoint, wire.path, wireHeaders);
  const writer = createRequestWriter(endpoint, wire);
  const keyHeader = quirks.cache?.keyHeader;
  let adaptations = 0;
  let warnedOfTruncation = false;

  async function attempt(request: ModelRequest, call: ModelCall): Promise<ModelReply> {
    const cacheKey = cacheKeyOf(endpoint, call.session);
    const keyed = cacheKey && keyHeader ? { [keyHeader]: cacheKey } : undefined;
    const headers = traceContext.isOn() ? { ...keyed, ...(await traceContext.headers()) } : keyed;
    const adaptationsWhenSent = adaptations;
    const response = await post(writer.bodyOf(request, cacheKey), call.signal, headers);
    const status = response.statusCode ?? 0;
    call.alive();
    if (status >= 200 && status < 300) {
      const reader = wire.reader(call, endpoint);
      await readReply(response, reader, () => call.alive());
      call.signal.throwIfAborted();
      return reader.finish();
    }
    const error = toModelError({ status, headers: response.headers, body: await readError(response) }, quirks);
    if (!refusesForm(error)) throw error;
    // Calls that run at once are refused for the same reason, and only the first of them finds it to put right.
    if (adaptations === adaptationsWhenSent) {
      const warning = writer.adaptTo(error, request);
      if (!warning) throw error;
      adaptations++;
      call.warn(warning);
    }
    return attempt(request, call);
  }

  return async (request, call) => {
    try {
      const reply = await attempt(request, call);
      if (quirks.truncatesAtTokens && !warnedOfTruncation && wasTruncated(request, reply, quirks.truncatesAtTokens)) {
        warnedOfTruncation = true;
        call.warn(
          `${endpoint.id} seems to have read only part of the prompt: Ollama cuts it to its context window. Start Ollama ` +
            "with a larger OLLAMA_CONTEXT_LENGTH (or set the model's num_ctx), and give the same number as contextWindow.",
        );
      }
      return reply;
    } catch (error) {
      call.signal.throwIfAborted();
      throw error instanceof ModelError ? explain(error, request) : error;
    }
  };
}

/** The server counted far fewer tokens than were sent. */
function wasTruncated(request: ModelRequest, reply: ModelReply, window: number): boolean {
  const sent = requestTokens(request);
  const read = reply.usage?.inputTokens ?? 0;
  return sent > window && (read <= window || read < sent * 0.6);
}
