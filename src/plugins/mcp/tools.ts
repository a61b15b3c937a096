import {
  type Content,
  clip,
  isRecord,
  type Part,
  type Tool,
  type ToolContext,
  textOf,
  toToolSchema,
  usableName,
} from "../../kit.ts";
import type { ServerConfig } from "./settings.ts";

export type CallTool = (tool: string, args: unknown, ctx: ToolContext) => Promise<Content>;

const MAX_DESCRIPTION = 4000;

function effectOf(hints: Record<string, unknown>): "read" | "idempotent" | "write" {
  if (hints.readOnlyHint === true) return "read";
  return hints.idempotentHint === true ? "idempotent" : "write";
}

/** Converts a server's tool list to tools. Entries with no name are skipped, and a repeated name counts once. */
export function toTools(server: string, listed: unknown[], config: ServerConfig, call: CallTool): Tool[] {
  const byName = new Map<string, Record<string, unknown>>();
  for (const entry of listed) {
    if (!isRecord(entry) || typeof entry.name !== "string" || entry.name === "") continue;
    if (config.enabled.length === 0 || config.enabled.includes(entry.name)) byName.set(entry.name, entry);
  }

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
      input: toToolSchema(inputSchema),
      effect: effectOf(hints),
      deferred: true,
      timeoutMs: config.callTimeoutMs,
      run: (args, ctx) => call(originalName, args, ctx),
    };
  });
}

function toPart(block: unknown): Part {
  const text = (value: unknown): Part => ({ type: "text", text: String(value ?? "") });
  if (!isRecord(block)) return text(block);
  if (block.type === "text") return text(block.text);
  if (block.type === "resource_link") return text([block.name, block.uri, block.description].filter(Boolean).join(" "));
  const { uri, mimeType, text: value, data, blob } = isRecord(block.resource) ? block.resource : block;
  if (typeof value === "string") return text(uri ? `${uri}\n${value}` : value);
  if (block.type === "image" || String(mimeType).startsWith("image/")) {
    return { type: "image", url: `data:${mimeType ?? "image/png"};base64,${data ?? blob}` };
  }
  return text(`[${[mimeType ?? block.type, uri].filter(Boolean).join(" ")}: not shown]`);
}

/** Converts a server's result to content for the model. Throws if the server says that the call failed. */
export function toContent(result: Record<string, unknown>, redact: ServerConfig["redact"]): Content {
  const parts = [result.content ?? []].flat().map(toPart);
  const structured = result.structuredContent ?? result.toolResult;
  if (structured !== undefined && !textOf(parts).trim()) parts.push({ type: "text", text: JSON.stringify(structured) });
  if (result.isError) throw new Error(redact(textOf(parts)) || "The tool failed, and gave no reason.");
  return parts.every((part) => part.type === "text") ? textOf(parts) : parts;
}
