import { clip, type Indexes, isRecord, linesWithin, type Tool, type ToolSpec } from "../../kit.ts";
import type { ToolOwners } from "./tool-owners.ts";

export const FIND_TOOLS = "find_tools";

const INPUT = { type: "object", properties: { query: { type: "string" } }, required: ["query"] };
const MAX_SCHEMAS = 5;
const MAX_SCHEMAS_BY_NAME = 20;
const LIST_TOKENS = 1500;

function parameterWords({ input }: Tool): string {
  const properties = "properties" in input && isRecord(input.properties) ? input.properties : {};
  return Object.entries(properties)
    .map(([name, schema]) => `${name} ${isRecord(schema) ? (schema.description ?? "") : ""}`)
    .join(" ");
}

/** Tools whose name is in the query, with or without their server's prefix. */
function toolsNamedIn(query: string, tools: readonly Tool[]): { named: Tool[]; onlyNames: boolean } {
  const words = new Set(query.toLowerCase().match(/[\w-]+/g));
  const unmatchedWords = new Set(words);
  const named = tools.filter(({ name }) => {
    const full = name.toLowerCase();
    unmatchedWords.delete(full);
    return words.has(full) || words.has(full.replace(/^.+?__/, ""));
  });
  // A plain word may be a tool's name by chance, so it is searched for as well.
  return {
    named,
    onlyNames: named.length > 0 && !unmatchedWords.size && [...words].every((word) => /[_-]/.test(word)),
  };
}

/** One short line for each tool, up to `maxTokens`. */
function summaryLines(tools: readonly Tool[], maxTokens: number): string[] {
  const lines = tools.map(({ name, description }) => `${name}: ${clip(description.replace(/\s+/g, " "), 80)}`);
  const shown = linesWithin(lines, maxTokens);
  return shown.length < lines.length ? [...shown, `…and ${lines.length - shown.length} more; try other words.`] : shown;
}

export function findTools(
  tools: readonly Tool[],
  hidden: { names: readonly string[]; list: string },
  describe: (tool: Tool) => Promise<ToolSpec>,
  { indexes, owners }: { indexes: Indexes; owners: ToolOwners },
): Tool<{ query: string }> {
  return {
    name: FIND_TOOLS,
    description: `Get the schemas of more tools, by name or keyword: ${hidden.list}`,
    input: INPUT,
    strict: true,
    effect: "read",
    async run({ query }, ctx) {
      const hiddenNames = new Set(hidden.names);
      const isHidden = ({ name }: Tool) => hiddenNames.has(name);
      const { named, onlyNames } = toolsNamedIn(query, tools);
      const ranked = onlyNames
        ? []
        : await indexes.rank(query, tools, {
            fields: (tool) => [tool.name, tool.description, parameterWords(tool)],
            cache: owners.indexOf,
            caller: ctx,
          });
      const matches = [...new Set([...named, ...ranked])];
      const found = matches.filter(isHidden);
      const inSight = matches.slice(0, MAX_SCHEMAS).filter((tool) => !isHidden(tool));
      // The query may be in another language than the descriptions; the model can choose from a list.
      if (!matches.length)
        return ["No tool has those words. Ask by name:", ...summaryLines(tools.filter(isHidden), LIST_TOKENS)].join(
          "\n",
        );
      const count = Math.max(MAX_SCHEMAS, Math.min(named.filter(isHidden).length, MAX_SCHEMAS_BY_NAME));
      const specs = await Promise.all(found.slice(0, count).map(describe));
      const lines = specs.map((spec) => JSON.stringify(spec));
      lines.push(...new Set(found.slice(0, count).flatMap(({ guide }) => guide ?? [])));
      if (found.length > count) lines.push("Other matches:", ...summaryLines(found.slice(count), LIST_TOKENS / 5));
      if (inSight.length) lines.push(`Already among your tools: ${inSight.map(({ name }) => name).join(", ")}`);
      return lines.join("\n");
    },
  };
}
