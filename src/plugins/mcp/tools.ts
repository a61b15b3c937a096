import {
  type Content,
  canonicalJson,
  clip,
  isRecord,
  type Part,
  type Tool,
  type ToolContext,
  textOf,
  toToolSchema,
  usableName,
} from "../../kit.ts";
import type { Listing, ServerRequest } from "./connection.ts";
import type { ServerConfig } from "./server-config.ts";

export type CallTool = (request: ServerRequest, ctx: ToolContext) => Promise<unknown>;

const MAX_DESCRIPTION = 4000;
const MAX_INSTRUCTIONS = 8000;

function effectOf(hints: Record<string, unknown>): "read" | "idempotent" | "write" {
  if (hints.readOnlyHint === true) return "read";
  return hints.idempotentHint === true ? "idempotent" : "write";
}

/**
 * Converts a server's tool list to tools. A repeated name counts once. Entries with no name are skipped, and so are
 * tools that run only as MCP tasks.
 */
export function toTools(
  server: string,
  { tools: listed, instructions }: Pick<Listing, "tools" | "instructions">,
  config: ServerConfig,
  call: CallTool,
): Tool[] {
  const byName = new Map<string, Record<string, unknown>>();
  for (const entry of listed) {
    if (!isRecord(entry) || typeof entry.name !== "string" || entry.name === "") continue;
    if (config.disabled.includes(entry.name)) continue;
    if (isRecord(entry.execution) && entry.execution.taskSupport === "required") continue;
    if (config.enabled.length === 0 || config.enabled.includes(entry.name)) byName.set(entry.name, entry);
  }

  const guide =
    instructions?.trim() &&
    `The server ${server} says of its tools: ${clip(config.redact(instructions), MAX_INSTRUCTIONS)}`;

  // A name that needs no change keeps it, in whatever order the server lists its tools.
  const taken = new Set(
    [...byName.keys()].map(
      (originalName) => usableName(originalName) === originalName && usableName(`${server}__${originalName}`),
    ),
  );
  return [...byName.keys()].sort().map((originalName) => {
    let name = usableName(`${server}__${originalName}`);
    if (usableName(originalName) !== originalName) {
      for (let nth = 2; taken.has(name); nth++) name = usableName(`${server}__${originalName}_${nth}`);
      taken.add(name);
    }
    const { description, title, inputSchema, annotations } = byName.get(originalName)!;
    const hints = isRecord(annotations) ? annotations : {};
    const about =
      [description, title, hints.title].find((each) => typeof each === "string" && each.trim()) ?? originalName;
    return {
      name,
      description: clip(config.redact(about as string), MAX_DESCRIPTION),
      ...(guide && { guide }),
      input: toToolSchema(inputSchema),
      effect: effectOf(hints),
      deferred: true,
      timeoutMs: config.callTimeoutMs,
      run: (args, ctx) =>
        call({ method: "tools/call", params: { name: originalName, arguments: args }, inputSchema }, ctx),
    };
  });
}

function toPart(block: unknown): Part {
  const text = (value: unknown): Part => ({ type: "text", text: String(value ?? "") });
  if (!isRecord(block)) return text(block);
  if (block.type === "text") return text(block.text);
  if (block.type === "resource_link") {
    return text(`[resource] ${[block.name, block.uri, block.description].filter(Boolean).join(" ")}`);
  }
  const { uri, mimeType, text: value, data, blob } = isRecord(block.resource) ? block.resource : block;
  if (typeof value === "string") return text(uri ? `${uri}\n${value}` : value);
  if (typeof blob === "string" && /^text\/|json$/.test(String(mimeType))) {
    return text(`${uri}\n${Buffer.from(blob, "base64")}`);
  }
  if (block.type === "image" || String(mimeType).startsWith("image/")) {
    return { type: "image", url: `data:${mimeType ?? "image/png"};base64,${data ?? blob}` };
  }
  return text(`[${[mimeType ?? block.type, uri].filter(Boolean).join(" ")}: not shown]`);
}

/** Whether `text` is the JSON of `data`. Python's SDK wraps a value that is no object in `{ result }`. */
function repeatsData(text: string, data: unknown): boolean {
  const json = canonicalJson(data);
  if (json === canonicalJson({ result: text })) return true;
  try {
    const value = JSON.parse(text);
    return json === canonicalJson(value) || json === canonicalJson({ result: value });
  } catch {
    return false;
  }
}

/** Converts a server's result to content for the model. Its structured content is added, unless the text repeats it. */
export function toContent(result: Record<string, unknown>): Content {
  const parts = [result.content ?? []].flat().map(toPart);
  const data = result.structuredContent ?? result.toolResult;
  if (data !== undefined && !parts.some((part) => part.type === "text" && repeatsData(part.text, data))) {
    parts.push({ type: "text", text: JSON.stringify(data) });
  }
  return parts.every((part) => part.type === "text") ? textOf(parts) : parts;
}

/** The value of a tool's call. Throws if the server says that the call failed. */
export function toValue(result: Record<string, unknown>, ctx: ToolContext, redact: ServerConfig["redact"]): unknown {
  if (result.isError) throw new Error(redact(textOf(toContent(result))) || "The tool failed, and gave no reason.");
  const goesToCode = ctx.workflowCallId !== undefined;
  return goesToCode ? (result.structuredContent ?? toContent(result)) : toContent(result);
}
