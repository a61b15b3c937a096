// The part of belay.yaml's JSON Schema that describes one agent.
import { NOTICE_TYPES } from "../../core/outbox.ts";
import { PERMISSION_MODES } from "../../core/permissions.ts";
import {
  about,
  amount,
  choice,
  either,
  flag,
  list,
  map,
  object,
  off,
  oneOrMany,
  positive,
  type SchemaNode,
  scalar,
  seconds,
  text,
  whole,
} from "./schema-nodes.ts";

const capability = (description: string, settings: Record<string, SchemaNode> = {}) =>
  about(`${description} false removes it.`, either(flag, object(settings)));

const oneModel = either(
  about("provider:model, such as deepseek:deepseek-flash.", text),
  object(
    {
      provider: about("Without one, any OpenAI-compatible server at baseURL.", text),
      model: text,
      baseURL: about("Ends in /v1 or its like.", text),
      apiKey: about("Such as $secret:MY_KEY. By default the provider's usual variable.", text),
      contextWindow: whole(1),
      maxOutputTokens: whole(1),
      temperature: amount,
      reasoning: about("How much the model thinks. By default the provider decides.", {
        enum: ["off", "low", "medium", "high"],
      }),
      cache: about(
        "Whether to ask for the provider's prompt cache. long asks for its longer life.",
        either(flag, { enum: ["long"] }),
      ),
      concurrency: about("Calls at once to this address and model, in one process.", whole(1)),
      requestsPerMinute: about("Calls in any minute to this address and model, in one process.", whole(1)),
      startsThinking: about("A reply is thinking until its </think>, even with no <think>.", flag),
      headers: map(text),
      extraBody: about("Added to every request.", map({})),
      price: about(
        "US dollars per million tokens.",
        object({ input: amount, output: amount, cachedInput: amount, cacheWrite: amount }, "input", "output"),
      ),
    },
    "model",
  ),
);

const model = about("A model, or a list that is tried in order.", oneOrMany(oneModel));

const embedding = either(
  about("provider:model, or a .ts or .js module whose default export is a function or an AI SDK model.", text),
  object(
    {
      provider: about("Without one, any server at baseURL that has /embeddings.", text),
      model: text,
      baseURL: about("Ends in /v1 or its like.", text),
      apiKey: about("Such as $secret:MY_KEY. By default the provider's usual variable.", text),
      headers: map(text),
      dimensions: about("Asks for shorter vectors.", whole(1)),
      batchSize: about("The most texts in one request. Default: 32, or 10 for DashScope.", whole(1)),
      price: about("US dollars per million tokens.", object({ input: amount }, "input")),
    },
    "model",
  ),
);

const remoteHeaders = about(
  "Sent with every call; or the path of a module that exports a function of ctx.",
  either(map(scalar), text),
);

const oauth = about(
  "Signs each user in. true finds the provider by discovery.",
  either(
    flag,
    object(
      { clientId: text, clientSecret: text, scopes: list(text), authorizationUrl: text, tokenUrl: text },
      "clientId",
    ),
  ),
);

const openApiServer = object(
  {
    spec: about("The path or URL of an OpenAPI 3.0 or 3.1 document, or the document itself.", either(text, map({}))),
    baseURL: about("By default the document's first server.", text),
    headers: remoteHeaders,
    oauth,
    include: about("The ids of the operations to keep.", list(text)),
  },
  "spec",
);

const mcpServer = object({
  command: text,
  args: list(scalar),
  env: map(scalar),
  cwd: text,
  url: text,
  headers: remoteHeaders,
  oauth,
  queryParams: map(scalar),
  transport: about("stdio, http or sse.", text),
  type: about("The same as transport.", text),
  enableTools: list(text),
  disabledTools: list(text),
  timeout: seconds,
  initializationTimeout: seconds,
  disabled: flag,
});

const sandbox = either(
  off,
  choice("bubblewrap"),
  about("A module whose default export is a SandboxProvider.", text),
  object(
    { kind: choice("bubblewrap"), network: flag, readOnly: list(text), python: text, memoryMb: whole(16) },
    "kind",
  ),
  object({ kind: choice("command"), prefix: list(either(text, { type: "number" })) }, "kind", "prefix"),
  object(
    {
      kind: choice("container"),
      network: flag,
      readOnly: list(text),
      image: text,
      engine: text,
      memoryMb: whole(16),
      cpus: positive,
    },
    "kind",
  ),
);

const schedule = object(
  {
    cron: about('Such as "0 9 * * *".', text),
    input: about("What the agent is asked.", text),
    userId: text,
    sessionId: text,
    timezone: about("Such as Asia/Shanghai.", text),
    name: text,
    extra: {},
  },
  "cron",
  "input",
);

const search = either(
  choice("tavily"),
  object({ provider: choice("searxng", "tavily"), url: text, maxResults: whole(1), apiKey: text }, "provider"),
);

const subagent = { description: text, instructions: text, tools: list(text), model, steps: whole(1) };

const quota = either(
  object({ per: choice("day", "month"), tokens: positive, costUsd: positive }, "per"),
  about("A module whose default export is ({ userId, auth }) => quota.", text),
);

const notifyTarget = object(
  { url: text, secret: about("whsec_…, such as $secret:NOTICE_SECRET.", text), on: list(choice(...NOTICE_TYPES)) },
  "url",
  "secret",
  "on",
);

const modules = about("A .ts or .js module whose default export is the list, or several.", oneOrMany(text));

export const agentOptions: Record<string, SchemaNode> = {
  name: about("Only at the top of a file without agents. Default: agent.", text),
  model,
  embedding: about("With it, searches also go by meaning.", embedding),
  instructions: about("Starts the system prompt.", text),
  tools: modules,
  middleware: modules,
  contextSources: modules,
  plugins: modules,
  locals: about("A module whose default export is (ctx) => locals.", text),
  permissions: about(
    "Rules such as execute(git status*). Deny beats ask beats allow.",
    object({ mode: choice(...PERMISSION_MODES), allow: list(text), ask: list(text), deny: list(text) }),
  ),
  maxIters: about("Model calls that may use tools, per turn. Default: 50.", whole(1)),
  budget: about("Per turn, subagents included.", object({ tokens: positive, costUsd: positive, ms: positive })),
  quota: about(
    "What may be spent in a UTC day or month, on all nodes together.",
    object({ user: quota, tenant: quota }),
  ),
  notify: about("Signed webhooks that are told when a turn waits or ends.", list(notifyTarget)),
  credentials: about(
    "Keeps each user's secrets, encrypted.",
    object(
      {
        key: about(
          "At least 32 characters, such as $secret:CREDENTIALS_KEY; or a list, whose first encrypts.",
          oneOrMany(text),
        ),
        redirectUrl: about("The public address of /v1/oauth/callback. By default it is made from publicUrl.", text),
      },
      "key",
    ),
  ),
  retry: object({ attempts: whole(1), baseDelayMs: whole(0), idleTimeoutMs: whole(1) }),
  store: about("memory, a SQLite file or a postgres:// URL. Default: .belay/belay.db.", text),
  leaseMs: about("How long a silent process keeps a session. Default: 10000.", whole(100)),
  worker: about("false: belay serve only submits and watches.", either(flag, choice("own"))),
  concurrency: about("Turns that run at once in one process. Default: 256.", whole(1)),
  concurrencyPerUser: about("Turns of one user at once in one process. Default: 7/8 of concurrency.", whole(1)),
  workspace: about("The agent's definition and its users' rooms. Default: .belay/workspaces/<name>.", text),
  isolation: about("Who shares a room. Default: user.", choice("user", "session", "agent")),
  project: about(
    "The folder that the file tools and the shell work in, or a module whose default export gives each session's.",
    text,
  ),
  filesystem: about("Where rooms live. Default: local.", choice("local", "store")),
  sandbox: about("Where commands run. Default: false, on the host.", sandbox),
  memory: capability("Remembers each user's facts.", {
    model,
    extractAfterMs: whole(0),
    consolidateEveryMs: whole(0),
    maxTokens: whole(20),
  }),
  compaction: capability("Summarises a history that outgrows the window.", {
    model,
    triggerTokens: whole(1),
    keepMessages: whole(0),
    trim: flag,
  }),
  eviction: capability("Saves long tool results to files.", { maxChars: whole(200) }),
  deferred: capability("Keeps rarely used tools out of the request.", { pin: list(text), defer: list(text) }),
  knowledge: capability("Searching knowledge/."),
  files: capability("The file tools."),
  shell: capability("The execute tool.", {
    env: map(text),
    inheritEnv: either(flag, object({ except: list(text) })),
    allowHost: flag,
    idleMs: whole(0),
    maxBackground: whole(0),
    maxSandboxes: whole(1),
  }),
  web: capability("Fetching and searching the web.", { allowPrivate: either(flag, list(text)), search }),
  skills: capability("Skills.", {
    sources: list(either(text, object({ git: text, ref: text, path: text }))),
    maxTokens: whole(100),
    cache: text,
  }),
  mcp: capability("Tools from MCP servers.", {
    servers: map(mcpServer),
    project: about("Also start the servers of the project's .mcp.json.", flag),
  }),
  openApi: capability("Tools from OpenAPI documents.", { servers: map(openApiServer) }),
  todos: capability("A task list."),
  reflection: capability("Stops a turn that repeats itself.", {
    nudgeAfter: whole(2),
    stopAfter: whole(2),
    maxBackgroundTurns: whole(1),
  }),
  subagents: capability("Delegating to subagents.", {
    agents: either(
      map(object(subagent, "description")),
      list(object({ ...subagent, id: text, name: {} }, "description")),
    ),
    maxDepth: whole(1),
    maxConcurrent: whole(1),
  }),
  planMode: capability("Planning before acting. Off by default, except in belay chat."),
  teams: capability("Teams of agents. Off by default.", {
    members: map(object({ description: text, instructions: text }, "description")),
    maxMembers: whole(1),
    maxMessages: whole(1),
  }),
  askUser: capability("Asking the user a question. Off by default, except in belay chat."),
  followUps: capability("Later turns that the agent orders. Off by default.", {
    max: whole(1),
    minIntervalMs: whole(0),
  }),
  codeMode: capability("One script in place of many tool calls. Off by default.", {
    timeoutMs: about("How long a script may compute.", whole(1)),
    memoryMb: whole(4),
  }),
  checkpoints: capability("Lets a rewind restore files. Off by default, except in belay chat.", {
    turns: about("How many of a session's turns can be undone.", whole(1)),
    days: about("How long an idle session keeps its checkpoints.", positive),
    maxFiles: whole(1),
    maxMb: whole(1),
  }),
  clock: capability("Tells the model the date.", {
    timeZone: about("Such as Asia/Shanghai, or a module whose default export is (ctx) => zone.", text),
  }),
  telemetry: capability("OpenTelemetry spans.", { text: about("Put what users and models say in spans.", flag) }),
  redact: capability("Masks personal data in input, tool results and output. Off by default.", {
    kinds: list(choice("chinaId", "card", "phone", "email")),
    patterns: about("More kinds: a regular expression under each name.", map(text)),
  }),
  schedules: about("Turns that start by themselves, in belay serve and belay worker.", list(schedule)),
  retention: about("Deletes sessions that have been idle this long.", either(off, object({ days: positive }, "days"))),
};
