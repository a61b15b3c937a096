import type { ToolResult } from "../core/tool.ts";
import type { SecretMask } from "../lib/secret-mask.ts";

/** The result without the credentials that the run has read. Images and files are left as they are. */
export function hideSecrets(secrets: SecretMask, result: ToolResult): ToolResult {
  const { content } = result;
  if (typeof content === "string") return { ...result, content: secrets.hide(content) };
  const parts = content.map((part) => (part.type === "text" ? { ...part, text: secrets.hide(part.text) } : part));
  return { ...result, content: parts };
}
