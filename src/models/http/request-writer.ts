import type { ModelError, ModelRequest } from "../../core/model.ts";
import { retentionFields } from "../cache.ts";
import type { Endpoint } from "../endpoint.ts";
import { alternateRoles, asksForAlternatingRoles } from "./alternate-roles.ts";
import { historyBytes } from "./history-bytes.ts";
import { createReasoningFilter } from "./stale-reasoning.ts";
import type { Wire } from "./wire.ts";

/** Fields that are left out of later requests if a server refuses them. */
const OPTIONAL_FIELDS = ["temperature", "stream_options", "include", "prompt_cache_retention"];
const TOOL_OPTIONS = /strict|schema|eager_input_streaming|tool_stream/i;
const UNSUPPORTED =
  /unsupported|not (be )?(support|permit|allow)|unknown|unrecognized|deprecated|only .{1,20} allowed/i;

interface RequestWriter {
  bodyOf(request: ModelRequest, cacheKey: string | undefined): Buffer[];
  /** Changes how later requests are written, if `error` shows what the server refuses. Returns a warning that says how. */
  adaptTo(error: ModelError, request: ModelRequest): string | undefined;
}

/** Whether the server refused the form of a request. For the order of roles, vLLM answers 400 and llama.cpp 500. */
export function refusesForm({ kind, status, message }: ModelError): boolean {
  return asksForAlternatingRoles(message) || (kind === "fatal" && (status === 400 || status === 422));
}

/** Writes the bodies of an endpoint's requests, without the optional parts that its server has refused. */
export function createRequestWriter(endpoint: Endpoint, wire: Wire): RequestWriter {
  const { settings, quirks } = endpoint;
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
  const keyField = quirks.cache?.keyField;
  let sendsKeyField = keyField !== undefined && !(keyField in extra);
  let { preferredTools } = wire;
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

  function adaptTo({ message }: ModelError, request: ModelRequest): string | undefined {
    if (!alternatesRoles && asksForAlternatingRoles(message)) {
      alternatesRoles = true;
      return `${endpoint.id} needs roles to alternate, so messages of one role are joined.`;
    }
    const dropped = dropRefusedPart(message, request);
    return dropped && `${endpoint.id} refused ${dropped}, which is left out from now on.`;
  }

  return { bodyOf, adaptTo };
}

/** A field that is `null` is left out, so that `extraBody` can remove one of ours. */
function serialiseFields(fields: Record<string, unknown>): Buffer {
  const sent = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  return Buffer.from(`${JSON.stringify(sent).slice(0, -1)},`);
}
