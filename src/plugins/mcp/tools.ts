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
import type { ServerPlan } from "./settings.ts";

export type CallTool = (tool: string, args: unknown, ctx: ToolContext) => Promise<Content>;

const MAX_DESCRIPTION = 4000;

/** A server's list as tools. What has no name is left out, and a name that is listed twice counts once. */
export function toolsOf(server: string, listed: unknown[], plan: ServerPlan, call: CallTool): Tool[] {
  const byName = new Map<string, Record<string, unknown>>();
  for (const entry of listed) {
    if (!isRecord(entry) || typeof entry.name !== "string" || entry.name === "") continue;
    if (plan.enabled.length === 0 || plan.enabled.includes(entry.name)) byName.set(entry.name, entry);
  }

  // A name that needs no change keeps it, in whatever order the server lists its tools.
  const taken = new Set([...byName.keys()].map((own) => usableName(own) === own && usableName(`${server}__${own}`)));
  return [...byName.keys()].sort().map((own) => {
    let name = usableName(`${server}__${own}`);
    if (usableName(own) !== own) {
      for (let nth = 2; taken.has(name); nth++) name = usableName(`${server}__${own}_${nth}`);
      taken.add(name);
    }
    const { description, title, inputSchema, annotations } = byName.get(own)!;
    const hints = isRecord(annotations) ? annotations : {};
    const about = [description, title, hints.title].find((each) => typeof each === "string" && each.trim()) ?? own;
    return {
      name,
      description: clip(plan.redact(about as string), MAX_DESCRIPTION),
      input: toToolSchema(inputSchema),
      effect: hints.readOnlyHint === true ? "read" : hints.idempotentHint === true ? "idempotent" : "write",
      deferred: true,
      timeoutMs: plan.callMs,
      run: (args, ctx) => call(own, args, ctx),
    };
  });
}

function partOf(block: unknown): Part {
  const text = (words: unknown): Part => ({ type: "text", text: String(words ?? "") });
  if (!isRecord(block)) return text(block);
  if (block.type === "text") return text(block.text);
  if (block.type === "resource_link") return text([block.name, block.uri, block.description].filter(Boolean).join(" "));
  const { uri, mimeType, text: words, data, blob } = isRecord(block.resource) ? block.resource : block;
  if (typeof words === "string") return text(uri ? `${uri}\n${words}` : words);
  if (block.type === "image" || String(mimeType).startsWith("image/")) {
    return { type: "image", url: `data:${mimeType ?? "image/png"};base64,${data ?? blob}` };
  }
  return text(`[${[mimeType ?? block.type, uri].filter(Boolean).join(" ")}: not shown]`);
}

/** What the model reads of a result. Throws if the server says that the call failed. */
export function contentOf(result: Record<string, unknown>, redact: ServerPlan["redact"]): Content {
  const parts = [result.content ?? []].flat().map(partOf);
  const structured = result.structuredContent ?? result.toolResult;
  if (structured !== undefined && !textOf(parts).trim()) parts.push({ type: "text", text: JSON.stringify(structured) });
  if (result.isError) throw new Error(redact(textOf(parts)) || "The tool failed, and gave no reason.");
  return parts.every((part) => part.type === "text") ? textOf(parts) : parts;
}
