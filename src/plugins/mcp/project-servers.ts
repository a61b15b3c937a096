import { resolve } from "node:path";
import { errorMessage, type Files, isRecord, type Logger, toolsFileReader } from "../../kit.ts";

const PATH = ".mcp.json";

/** A project's program starts in the project, and not in the workspace. */
function startingIn(folder: string, entry: unknown): unknown {
  if (!isRecord(entry) || entry.command === undefined) return entry;
  const cwd = entry.cwd ?? "";
  // A variable is filled in later, and is usually an absolute path.
  return typeof cwd === "string" && !cwd.startsWith("${") ? { ...entry, cwd: resolve(folder, cwd) } : entry;
}

/** The entries of the project's `.mcp.json`. A broken file gives a warning and no servers, since it denies nothing. */
export async function readProjectServers(
  project: Files | undefined,
  warn: Logger["warn"],
): Promise<Record<string, unknown>> {
  if (!project?.folder) {
    warn(
      { file: PATH },
      `mcp.project is set, but ${PATH} is read only if project names one folder, and is no function.`,
    );
    return {};
  }
  const { folder } = project;
  try {
    const file = await toolsFileReader(PATH, PATH)(project, "");
    if (!file) return {};
    const keys = [...file.ignored, ...(["allow", "deny"] as const).filter((key) => file[key].length)];
    if (keys.length) warn({ keys }, `Only mcpServers is read from ${PATH}, and not ${keys.join(" or ")}.`);
    return Object.fromEntries(
      Object.entries(file.mcpServers).map(([name, entry]) => [name, startingIn(folder, entry)]),
    );
  } catch (error) {
    warn({ file: PATH }, `No server of ${PATH} is started until the next boot: ${errorMessage(error)}`);
    return {};
  }
}
