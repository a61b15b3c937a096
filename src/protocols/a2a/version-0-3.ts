import { SendMessageRequest, StreamResponse, Task } from "@a2a-js/sdk";
import { legacyJsonRpcToV1Method } from "@a2a-js/sdk/compat/v0_3";
import { LegacyJsonRpcTransportHandler } from "@a2a-js/sdk/compat/v0_3/server";
import { RequestMalformedError } from "@a2a-js/sdk/errors";
import { isRecord } from "../../core/json.ts";
import type { Outcome } from "./methods.ts";

type Params = Record<string, unknown>;
type Response03 = { result?: unknown; error?: { message: string } };

const TRANSLATED = ["SendMessage", "SendStreamingMessage", "GetTask", "CancelTask", "SubscribeToTask"];

/** Has the SDK translate one request. It calls `methods` with version 1.0's objects, and translates what they give. */
async function translate(method: string, params: Params, methods: object) {
  const getAgentCard = async () => ({ capabilities: { streaming: true } });
  const handler = new LegacyJsonRpcTransportHandler({ getAgentCard, ...methods } as never);
  const response = await handler.handle({ jsonrpc: "2.0", id: 1, method, params }, undefined as never);
  return response as Response03 | AsyncIterable<Response03>;
}

/** A stream ends when the task needs input too, so that update is marked as the last. */
async function* resultsOf(responses: AsyncIterable<Response03>): AsyncIterable<object> {
  for await (const response of responses) {
    const result = response.result as { kind: string; status?: { state: string } };
    const needsInput = result.kind === "status-update" && result.status?.state === "input-required";
    yield needsInput ? { ...result, final: true } : result;
  }
}

/** Answers a request of A2A 0.3 with `call`, which speaks 1.0. */
export async function callAsVersion03(
  method: string,
  params: Params,
  call: (method: string, params: Params) => Promise<Outcome>,
): Promise<Outcome> {
  const name = legacyJsonRpcToV1Method(method);
  if (!TRANSLATED.includes(name)) return call(name, {});

  // The SDK turns a failure into a response of its own, so the outcome is kept here to throw the real error.
  let outcome: Promise<Outcome> | undefined;
  function run(request: Params): Promise<Outcome> {
    const json = request.message ? SendMessageRequest.toJSON(request as unknown as SendMessageRequest) : request;
    outcome = call(name, json as Params);
    return outcome;
  }
  async function task(request: Params): Promise<Task> {
    const { result } = (await run(request)) as { result: Params };
    return Task.fromJSON(result.task ?? result);
  }
  async function* updates(started: Promise<Outcome>): AsyncIterable<StreamResponse> {
    const { stream } = (await started) as { stream: AsyncIterable<object> };
    for await (const update of stream) yield StreamResponse.fromJSON(update);
  }
  const stream = (request: Params) => updates(run(request));

  // Servers of version 0.3 wait for the answer unless `blocking` is false.
  const { configuration } = params;
  const given = isRecord(configuration)
    ? { ...params, configuration: { ...configuration, blocking: configuration.blocking ?? true } }
    : params;
  const methods = {
    sendMessage: task,
    getTask: task,
    cancelTask: task,
    sendMessageStream: stream,
    resubscribe: stream,
  };
  const response = await translate(method, given, methods);
  await outcome;
  if (Symbol.asyncIterator in response) return { stream: resultsOf(response) };
  if (response.error) throw new RequestMalformedError(response.error.message);
  return { result: response.result };
}
