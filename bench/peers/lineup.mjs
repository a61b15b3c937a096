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
  BELAY,
  onSqlite(BELAY),
  MASTRA_HARNESS,
  onSqlite(MASTRA_HARNESS, "@mastra/libsql"),
  DEEPAGENTS,
  onSqlite(DEEPAGENTS, "@langchain/langgraph-checkpoint-sqlite"),
];

/** `program` names a file in contenders/, and `packages` what its user installs, the peer's own first. */
export const LINEUP = [
  ...libraries.map((each) => ({ ...each, harness: false })),
  ...harnesses.map((each) => ({ ...each, harness: true })),
].map((each) => ({
  ...each,
  id: [each.program, each.harness && "harness", each.durable && "sqlite"].filter(Boolean).join("-"),
}));

export const isBelay = ({ program }) => program === "belay";
export const isPeer = ({ program }) => program !== "belay" && program !== "baseline";
