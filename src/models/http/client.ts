import { type Model, type ModelCall, ModelError, type ModelReply, type ModelRequest } from "../../core/model.ts";
import { proxyFor } from "../../lib/proxy.ts";
import { requestTokens } from "../../lib/request-tokens.ts";
import { traceContext } from "../../lib/trace-context.ts";
import { cacheKeyOf, retentionFields } from "../cache.ts";
import type { Endpoint } from "../endpoint.ts";
import { sanitiseError, toModelError } from "../failure.ts";
import { alternateRoles, asksForAlternatingRoles } from "./alternate-roles.ts";
import { adviceFor, secretsOf } from "./explain.ts";
import { historyBytes } from "./history-bytes.ts";
import { createPost } from "./post.ts";
import { readError, readReply } from "./response.ts";
import { createReasoningFilter } from "./stale-reasoning.ts";
import type { Wire } from "./wire.ts";

/** Fields that are left out of later requests if a server refuses them. */
const OPTIONAL_FIELDS = ["temperature", "stream_options", "include", "prompt_cache_retention"];
const TOOL_OPTIONS = /strict|schema|eager_input_streaming|tool_stream/i;
const UNSUPPORTED =
  /unsupported|not (be )?(support|permit|allow)|unknown|unrecognized|deprecated|only .{1,20} allowed/i;

/** A model that sends requests to `endpoint` in the format of `wire`. */
export async function httpModel(endpoint: Endpoint, wire: Wire): Promise<Model["generate"]> {
  const { settings, quirks } = endpoint;
  const url = new URL(endpoint.baseURL);
  const base = url.pathname.replace(/\/+$/, "");
  url.pathname = base.endsWith(wire.path) ? base : base + wire.path;
  const proxy = await proxyFor(url);
  const post = await createPost(url, headersOf(endpoint, wire), proxy);

  const { tool_choice: toolChoice, ...extra } = settings.extraBody ?? {};
  const temperature = quirks.fixedTemperature?.test(settings.model) ? undefined : settings.temperature;
  const fields: Record<string, unknown> = {
    model: settings.model,
    stream: true,
    temperature,
    ...wire.fields,
    ...wire.reasoningFields,
    ...retentionFields(endpoint),
    ...extra,
  };
  let opening = serialiseFields(fields);
  const optionalFields = [...OPTIONAL_FIELDS, ...Object.keys(wire.reasoningFields).filter((name) => !(name in extra))];
  const { keyField, keyHeader } = quirks.cache ?? {};
  let sendsKeyField = keyField !== undefined && !(keyField in extra);
  let { preferredTools } = wire;
  let warnedOfTruncation = false;
  let alternatesRoles = false;
  const reasoning = createReasoningFilter(endpoint.vendor);

  function bodyOf(request: ModelRequest, cacheKey: string | undefined): Buffer[] {
    const toolsForbidden = request.toolChoice === "none";
    const body = [opening];
    if (cacheKey && sendsKeyField) body.push(Buffer.from(`"${keyField}":"${cacheKey}",`));
    if (request.tools.length && !(toolsForbidden && quirks.noToolChoice)) {
      const choice = toolsForbidden ? wire.toolChoiceNone : toolChoice;
      if (choice) body.push(Buffer.from(`"tool_choice":${JSON.stringify(choice)},`));
      body.push((preferredTools ?? wire.tools)(request.tools));
    }
    const messages = reasoning.sendable(request.messages);
    return body.concat(historyBytes(request.system, alternatesRoles ? alternateRoles(messages) : messages, wire.codec));
  }

  async function attempt(request: ModelRequest, call: ModelCall): Promise<ModelReply> {
    const cacheKey = cacheKeyOf(endpoint, call.session);
    const keyed = cacheKey && keyHeader ? { [keyHeader]: cacheKey } : undefined;
    const headers = traceContext.isOn() ? { ...keyed, ...(await traceContext.headers()) } : keyed;
    const wasAlternating = alternatesRoles;
    const response = await post(bodyOf(request, cacheKey), call.signal, headers);
    const status = response.statusCode ?? 0;
    call.alive();
    if (status >= 200 && status < 300) {
      const reader = wire.reader(call, endpoint);
      await readReply(response, reader, () => call.alive());
      call.signal.throwIfAborted();
      return reader.finish();
    }
    const error = toModelError({ status, headers: response.headers, body: await readError(response) }, quirks);
    // The status does not help here: vLLM answers 400, and llama.cpp 500.
    if (!wasAlternating && asksForAlternatingRoles(error.message)) {
      if (!alternatesRoles) call.warn(`${endpoint.id} needs roles to alternate, so messages of one role are joined.`);
      alternatesRoles = true;
      return attempt(request, call);
    }
    const dropped =
      error.kind === "fatal" && (status === 400 || status === 422) && dropRefusedPart(error.message, request);
    if (!dropped) throw error;
    call.warn(`${endpoint.id} refused ${dropped}, which is left out from now on.`);
    return attempt(request, call);
  }

  /** If the server refused something optional, leaves it out of later requests and returns its name. */
  function dropRefusedPart(errorMessage: string, request: ModelRequest): string | undefined {
    if (reasoning.dropIfRefused(errorMessage, request.messages)) return "its own earlier reasoning";
    if (
      TOOL_OPTIONS.test(errorMessage) &&
      preferredTools?.(request.tools).equals(wire.tools(request.tools)) === false
    ) {
      preferredTools = undefined;
      return "strict or streamed tool arguments";
    }
    if (sendsKeyField && errorMessage.includes(keyField!)) {
      sendsKeyField = false;
      return keyField;
    }
    const field = optionalFields.find((name) => fields[name] != null && new RegExp(`\\b${name}\\b`).test(errorMessage));
    if (!field || !UNSUPPORTED.test(errorMessage)) return undefined;
    delete fields[field];
    opening = serialiseFields(fields);
    return field;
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
      if (!(error instanceof ModelError)) throw error;
      throw sanitiseError(error, request, secretsOf(endpoint, proxy), adviceFor(error, endpoint, url));
    }
  };
}

/** A field that is `null` is left out, so that `extraBody` can remove one of ours. */
function serialiseFields(fields: Record<string, unknown>): Buffer {
  const sent = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  return Buffer.from(`${JSON.stringify(sent).slice(0, -1)},`);
}

function headersOf({ settings }: Endpoint, wire: Wire): Record<string, string> {
  const own = Object.entries(settings.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value.trim()]);
  return {
    "content-type": "application/json",
    accept: "text/event-stream, application/json",
    "accept-encoding": "identity",
    "user-agent": "belay-harness",
    ...wire.headers,
    ...Object.fromEntries(own),
  };
}

/** The server counted far fewer tokens than were sent. */
function wasTruncated(request: ModelRequest, reply: ModelReply, window: number): boolean {
  const sent = requestTokens(request);
  const read = reply.usage?.inputTokens ?? 0;
  return sent > window && (read <= window || read < sent * 0.6);
}
