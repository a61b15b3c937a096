import type { Logger } from "../core/logger.ts";
import type { ToolResult } from "../core/tool.ts";
import type { SecretMask } from "../lib/secret-mask.ts";

/** A logger whose lines hold none of the credentials that the run has read. */
export function withSecretsHidden(secrets: SecretMask, logger: Logger): Logger {
  const at = (level: keyof Logger) => (fields: Record<string, unknown>, message: string) => {
    const texts = Object.entries(fields).map(([name, value]) => [
      name,
      typeof value === "string" ? secrets.hide(value) : value,
    ]);
    logger[level](Object.fromEntries(texts), secrets.hide(message));
  };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/** The result without the credentials that the run has read. Images and files are left as they are. */
export function hideSecrets(secrets: SecretMask, result: ToolResult): ToolResult {
  const { content } = result;
  if (typeof content === "string") return { ...result, content: secrets.hide(content) };
  const parts = content.map((part) => (part.type === "text" ? { ...part, text: secrets.hide(part.text) } : part));
  return { ...result, content: parts };
}
