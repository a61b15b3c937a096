import { isRecord, parseExactJson, type Tool, type ToolCall } from "../../kit.ts";

export const USE_TOOL = "use_tool";

const INPUT = {
  type: "object",
  properties: { name: { type: "string" }, args: { type: "object" } },
  required: ["name"],
};

/** Reads the inner call's arguments. Models also send them as JSON text, under another key, or beside `name`. */
function readArguments({ name: _, ...rest }: ToolCall["args"]): ToolCall["args"] | undefined {
  const key = ["args", "arguments", "parameters"].find((each) => each in rest);
  // An argument beside `args` would be lost.
  if (key && Object.keys(rest).some((other) => other !== key && rest[other] !== null)) return undefined;
  let given: unknown = key ? rest[key] : rest;
  if (typeof given === "string") {
    try {
      given = parseExactJson(given.trim() || "{}");
    } catch {
      return undefined;
    }
  }
  if (given === null) return {};
  return isRecord(given) ? given : undefined;
}

/** Adds the server's prefix to a bare name, if only one tool matches. The model sees bare names in the list. */
function fullName(name: string, tools: readonly Tool[]): string {
  if (tools.some((tool) => tool.name === name)) return name;
  const [only, other] = tools.filter((tool) => tool.name.endsWith(`__${name}`));
  return only && !other ? only.name : name;
}

export function useTool(tools: readonly Tool[]): Tool {
  return {
    name: USE_TOOL,
    description: "Run a tool from find_tools, with args that fit its schema.",
    input: INPUT,
    strict: true,
    effect: "read",
    redirect(call) {
      const name = typeof call.name === "string" ? call.name.trim() : "";
      const args = readArguments(call);
      return name && name !== USE_TOOL && args ? { name: fullName(name, tools), args } : undefined;
    },
    run() {
      throw new Error("Give another tool's name as `name`, and its arguments as the JSON object `args`.");
    },
  };
}
