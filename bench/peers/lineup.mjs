const BELAY = { name: "Belay", program: "belay", packages: [] };
const MASTRA = { name: "Mastra", program: "mastra", packages: ["@mastra/core", "zod"] };
const MASTRA_HARNESS = { ...MASTRA, packages: [...MASTRA.packages, "@mastra/memory"] };
const DEEPAGENTS = { name: "deepagents", program: "deepagents", packages: ["deepagents", "@langchain/openai", "zod"] };

const onSqlite = (contender, ...packages) => ({
  ...contender,
  name: `${contender.name}, SQLite`,
  durable: true,
  packages: [...contender.packages, ...packages],
});

const libraries = [
  BELAY,
  onSqlite(BELAY),
  { name: "Vercel AI SDK", program: "ai-sdk", packages: ["ai", "@ai-sdk/openai-compatible"] },
  { name: "pi-agent-core", program: "pi", packages: ["@earendil-works/pi-agent-core", "@earendil-works/pi-ai"] },
  { name: "OpenAI Agents SDK", program: "openai-agents", packages: ["@openai/agents"] },
  MASTRA,
  { name: "Hand-written loop", program: "baseline", packages: [] },
];

const harnesses = [
  onSqlite(BELAY),
  onSqlite(MASTRA_HARNESS, "@mastra/libsql"),
  onSqlite(DEEPAGENTS, "@langchain/langgraph-checkpoint-sqlite"),
];

const harnessesInMemory = [BELAY, MASTRA_HARNESS, DEEPAGENTS];

const servers = [
  { ...BELAY, name: "Belay, served", id: "belay-served" },
  { name: "eve", program: "eve", packages: ["eve", "@ai-sdk/openai-compatible"], id: "eve" },
];

/**
 * `program` names a file in contenders/, or a folder in servers/. `packages` is what its user installs, the peer's own
 * first. One that is `onlyByName` is left out of a whole run, to save time.
 */
export const LINEUP = [
  ...libraries.map((each) => ({ ...each, group: "Bare libraries" })),
  ...harnesses.map((each) => ({ ...each, group: "Harnesses", harness: true })),
  ...harnessesInMemory.map((each) => ({ ...each, group: "Harnesses", harness: true, onlyByName: true })),
  ...servers.map((each) => ({ ...each, group: "Servers", served: true, durable: true })),
].map((each) => ({
  id: [each.program, each.harness && "harness", each.durable && "sqlite"].filter(Boolean).join("-"),
  ...each,
}));

export const isBelay = ({ program }) => program === "belay";
export const isPeer = ({ program }) => program !== "belay" && program !== "baseline";
