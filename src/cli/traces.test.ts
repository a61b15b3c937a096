import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { folder, startBelay } from "./belay.fixture.ts";
import { otlpFormat } from "./traces.ts";

const TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736";
const SPAN_ID = "00f067aa0ba902b7";
const PHONE = "13800138000";

/** A collector and a model on one loopback port. */
async function startPeers() {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, headers: request.headers, body: await buffer(request) });
    if (request.url === "/v1/traces") return response.end();
    const chunk = { choices: [{ index: 0, delta: { content: `Ring ${PHONE}.` }, finish_reason: "stop" }] };
    response.setHeader("content-type", "text/event-stream").end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    to: (path) => requests.filter((each) => each.path === path),
  };
}

/** Runs one turn through `belay serve`, and stops the processes as soon as it has answered. */
async function traceOneTurn(settings, variables) {
  const peers = await startPeers();
  const cwd = folder();
  const model = { model: "small", baseURL: `${peers.url}/v1` };
  writeFileSync(
    join(cwd, "belay.yaml"),
    JSON.stringify({ model, memory: false, web: false, server: { port: 0 }, ...settings }),
  );
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: peers.url, OTEL_BSP_SCHEDULE_DELAY: "600000", ...variables };
  const processes = [startBelay(["serve"], { cwd, env })];
  const url = await processes[0].printed(/http:\S+/);
  if (settings.worker === false) {
    processes.push(startBelay(["worker"], { cwd, env }));
    await processes[1].printed(/ready/);
  }
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "x-user-id": "ana",
      "x-session-id": "s1",
      traceparent: `00-${TRACE_ID}-${SPAN_ID}-01`,
    },
    body: JSON.stringify({ model: "agent", messages: [{ role: "user", content: `I am on ${PHONE}.` }] }),
  });
  expect(response.status).toBe(200);
  for (const { child } of processes) child.kill("SIGTERM");
  for (const { done } of processes) expect((await done).code).toBe(0);
  return peers;
}

test("a worker's turn joins the caller's trace, passes it to the model, and is exported masked on exit", async () => {
  const settings = { worker: false, redact: true, telemetry: { text: true } };
  const peers = await traceOneTurn(settings, { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" });
  const batches = peers.to("/v1/traces").flatMap(({ body }) => JSON.parse(body).resourceSpans);
  const spans = batches.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans));
  const [turn, chat] = ["invoke_agent agent", "chat small"].map((name) => spans.find((span) => span.name === name));
  const attributesOf = (span) => Object.fromEntries(span.attributes.map(({ key, value }) => [key, value.stringValue]));

  expect([turn.traceId, turn.parentSpanId, chat.parentSpanId]).toEqual([TRACE_ID, SPAN_ID, turn.spanId]);
  expect(peers.to("/v1/chat/completions")[0].headers.traceparent).toBe(`00-${TRACE_ID}-${chat.spanId}-01`);
  for (const span of [turn, chat]) {
    expect(attributesOf(span)).toMatchObject({
      "user.id": "ana",
      "session.id": "s1",
      "gen_ai.input.messages": expect.stringContaining("I am on [phone]."),
      "gen_ai.output.messages": expect.stringContaining("Ring [phone]."),
    });
  }
  expect(JSON.stringify(batches)).not.toContain(PHONE);
});

test("by default spans are sent as protobuf, with the variables' headers and name, and no text", async () => {
  const peers = await traceOneTurn(
    {},
    { OTEL_EXPORTER_OTLP_HEADERS: "x-team=desk", OTEL_SERVICE_NAME: "support-desk" },
  );
  const [{ headers, body }] = peers.to("/v1/traces");
  expect(headers).toMatchObject({ "content-type": "application/x-protobuf", "x-team": "desk" });
  expect(["invoke_agent agent", "support-desk", PHONE].map((text) => body.includes(text))).toEqual([true, true, false]);
});

test("the variables turn the export on and off, and a wrong one is named", () => {
  const on = { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://127.0.0.1:4318/v1/traces" };
  const envs = [{}, on, { ...on, OTEL_TRACES_EXPORTER: "none" }, { ...on, OTEL_SDK_DISABLED: "true" }];
  expect(envs.map(otlpFormat)).toEqual([undefined, "protobuf", undefined, undefined]);
  expect(() => otlpFormat({ ...on, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" })).toThrow("http/protobuf or http/json");
  expect(() => otlpFormat({ OTEL_EXPORTER_OTLP_ENDPOINT: "jaeger:4318" })).toThrow("http(s) URL");
});
