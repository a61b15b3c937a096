import { isRecord, type Tool, type ToolCall } from "../../kit.ts";

export const USE_TOOL = "use_tool";

const INPUT = {
  type: "object",
  properties: { name: { type: "string" }, args: { type: "object" } },
  required: ["name"],
};

/** Models also write the arguments as JSON text, under another key, or beside the name. */
function argumentsOf({ name: _, ...rest }: ToolCall["args"]): ToolCall["args"] | undefined {
  const key = ["args", "arguments", "parameters"].find((each) => each in rest);
  let given: unknown = key ? rest[key] : rest;
  if (typeof given === "string") {
    try {
      given = JSON.parse(given.trim() || "{}");
    } catch {
      return undefined;
    }
  }
  return isRecord(given) ? given : given === null ? {} : undefined;
}

/** The list shows a server's tools without their prefix, which may then be left off where it is clear. */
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
    effect: "read",
    redirect(call) {
      const name = typeof call.name === "string" ? call.name.trim() : "";
      const args = argumentsOf(call);
      return name && name !== USE_TOOL && args ? { name: fullName(name, tools), args } : undefined;
    },
    run() {
      throw new Error("Give another tool's name as `name`, and its arguments as the JSON object `args`.");
    },
  };
}
