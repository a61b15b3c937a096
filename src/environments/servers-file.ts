// The entries of MCP servers may hold the operator's secrets. A `tools.json` that has them is kept from the model.
import type { ResolvingFiles } from "./local/files.ts";

export const TOOLS_FILE = "tools.json";

/** The text is not parsed, since a broken file holds the same secrets. The NULs of UTF-16 are dropped. */
export const namesServers = (bytes: Uint8Array): boolean =>
  /mcp[\s_-]*servers/i.test(Buffer.from(bytes).toString("latin1").replaceAll("\0", ""));

/** Where `tools.json` really is, if it names servers. */
export async function serversFileIn(files: ResolvingFiles): Promise<string | undefined> {
  const bytes = await files.readBytes(TOOLS_FILE).catch(() => undefined);
  return bytes && namesServers(bytes) ? files.resolve(TOOLS_FILE) : undefined;
}
