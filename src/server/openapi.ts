import { z } from "zod";
import { OAUTH_CALLBACK_PATH } from "../core/credentials.ts";
import type { JsonSchema } from "../core/json.ts";
import { CALLBACK_PATH } from "./callback-route.ts";
import { CHANNEL_PATH } from "./channel-route.ts";
import { DOWNLOAD_PATH } from "./download-route.ts";
import { AGENT_PATH, routes } from "./routes/index.ts";
import type { Payload, Route } from "./routes/route.ts";
import * as schemas from "./schemas.ts";

type Operation = Omit<Route, "handle"> & { public?: boolean };

const anyJson = z.looseObject({});
const streamable = { body: anyJson, responses: { 200: [anyJson, "text/event-stream"] } };
const health = { 200: z.object({ status: z.string() }) };

/** What the server answers beside the session API. The protocols' bodies are as their own specifications say. */
const OTHER_OPERATIONS: Operation[] = [
  {
    name: "health",
    summary: "Whether the process runs.",
    method: "GET",
    path: "/healthz",
    responses: health,
    public: true,
  },
  { name: "ready", summary: "Whether it takes work.", method: "GET", path: "/readyz", responses: health, public: true },
  {
    name: "metrics",
    summary: "Prometheus metrics.",
    method: "GET",
    path: "/metrics",
    responses: { 200: "text/plain" },
    public: true,
  },
  {
    name: "listAgents",
    summary: "The agents, and who the caller is.",
    method: "GET",
    path: "/v1/agents",
    responses: { 200: schemas.serverInfo },
  },
  {
    name: "callback",
    summary: "A workflow's callbackPath. The body is its signal. 404 once the workflow has ended.",
    method: "POST",
    path: CALLBACK_PATH,
    body: anyJson,
    responses: { 202: schemas.done },
    public: true,
  },
  {
    name: "channelWebhook",
    summary: "A chat platform's webhook, as that platform sends it. 401 if its signature is wrong or stale.",
    method: "POST",
    path: CHANNEL_PATH,
    body: anyJson,
    responses: { 200: anyJson },
    public: true,
  },
  {
    name: "download",
    summary: "The file of a link that getFile gave. 404 once the link has lapsed.",
    method: "GET",
    path: DOWNLOAD_PATH,
    query: z.object({ token: z.string() }),
    responses: { 200: "application/octet-stream" },
    public: true,
  },
  {
    name: "oauthCallback",
    summary: "Where a provider sends the browser after a sign-in. 404 if the state has been used or has lapsed.",
    method: "GET",
    path: OAUTH_CALLBACK_PATH,
    query: z.object({ state: z.string(), code: z.string().optional(), error: z.string().optional() }),
    responses: { 200: "text/html" },
    public: true,
  },
  {
    name: "listModels",
    summary: "The agents, as OpenAI's models.",
    method: "GET",
    path: "/v1/models",
    responses: { 200: anyJson },
  },
  {
    name: "chatCompletions",
    summary: "OpenAI's chat completions. The model is an agent's name.",
    method: "POST",
    path: "/v1/chat/completions",
    headers: { "X-Session-Id": "Keeps a session, which takes only the new messages." },
    ...streamable,
  },
  {
    name: "agui",
    summary: "AG-UI. The thread is the session.",
    method: "POST",
    path: `${AGENT_PATH}/agui`,
    ...streamable,
  },
  {
    name: "ui",
    summary: "The AI SDK's UI message stream, for useChat. The chat's id is the session.",
    method: "POST",
    path: `${AGENT_PATH}/ui`,
    body: anyJson,
    responses: { 200: "text/event-stream" },
  },
  {
    name: "uiMessages",
    summary: "A session's messages, as useChat holds them.",
    method: "GET",
    path: `${AGENT_PATH}/ui/{id}`,
    query: z.object({
      last: z.int().min(1).optional().describe("Only the turns that begin within this many of the newest messages."),
    }),
    responses: { 200: anyJson },
  },
  {
    name: "uiStream",
    summary: "The unfinished turn from its start, for useChat. 204 if no turn runs.",
    method: "GET",
    path: `${AGENT_PATH}/ui/{id}/stream`,
    responses: { 200: "text/event-stream", 204: [] },
  },
  { name: "a2a", summary: "A2A 1.0, over JSON-RPC.", method: "POST", path: `${AGENT_PATH}/a2a`, ...streamable },
  {
    name: "a2aCard",
    summary: "The A2A agent card.",
    method: "GET",
    path: `${AGENT_PATH}/a2a/.well-known/agent-card.json`,
    responses: { 200: anyJson },
  },
  { name: "mcp", summary: "MCP, with the agent as a tool.", method: "POST", path: `${AGENT_PATH}/mcp`, ...streamable },
];

export function openApiDocument(server: { version: string; auth: boolean; url: string | undefined }): object {
  const components: Record<string, unknown> = {};

  /** Zod keeps named shapes inside each schema, and OpenAPI keeps them once for the document. */
  function convert(schema: z.ZodType, io: "input" | "output"): JsonSchema {
    const made = z.toJSONSchema(z.object({ schema }), { io });
    const { properties, $defs } = JSON.parse(JSON.stringify(made).replaceAll('"#/$defs/', '"#/components/schemas/'));
    for (const [name, { id: _, ...shape }] of Object.entries<JsonSchema>($defs ?? {})) components[name] = shape;
    return properties.schema;
  }

  const content = (payloads: Payload | Payload[]) =>
    Object.fromEntries(
      [payloads]
        .flat()
        .map((each) =>
          typeof each === "string"
            ? [each, { schema: { type: "string" } }]
            : ["application/json", { schema: convert(each, "input") }],
        ),
    );

  function describe({ name, summary, path, query, headers = {}, body, responses, public: open }: Operation) {
    const text = { type: "string" };
    const parameters = [
      ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({ name, in: "path", required: true, schema: text })),
      ...Object.entries(query?.shape ?? {}).map(([name, shape]) => {
        const { description, ...schema } = convert(shape, "output");
        return { name, in: "query", description, schema };
      }),
      ...Object.entries(headers).map(([name, description]) => ({ name, in: "header", description, schema: text })),
    ];
    const described = Object.entries(responses).map(([status, payloads]) => [
      status,
      { description: status === "202" ? "Accepted" : "Done", content: content(payloads) },
    ]);
    return {
      operationId: name,
      summary,
      parameters,
      ...(open && { security: [] }),
      ...(body && {
        requestBody: { required: true, content: content(body === "bytes" ? "application/octet-stream" : body) },
      }),
      responses: {
        ...Object.fromEntries(described),
        default: { description: "Failed", content: content(schemas.failure) },
      },
    };
  }

  const paths: Record<string, object> = {};
  for (const operation of [
    ...OTHER_OPERATIONS,
    ...routes.map((route) => ({ ...route, path: AGENT_PATH + route.path })),
  ]) {
    paths[operation.path] = { ...paths[operation.path], [operation.method.toLowerCase()]: describe(operation) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Belay", version: server.version },
    servers: [{ url: server.url ?? "." }],
    security: server.auth ? [{ bearer: [] }] : [],
    paths,
    components: { schemas: components, securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
  };
}
