import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../kit/index.mjs";

export const LOOPBACK_ONLY = new URL("loopback-only.mjs", import.meta.url).href;

const SILENT = {
  DO_NOT_TRACK: "1",
  EVE_TELEMETRY_DISABLED: "1",
  LANGCHAIN_TRACING_V2: "false",
  LANGSMITH_TRACING: "false",
  MASTRA_AUTO_REFRESH_PROVIDERS: "false",
  MASTRA_OFFLINE: "true",
  MASTRA_TELEMETRY_DISABLED: "1",
  OPENAI_AGENTS_DISABLE_TRACING: "1",
};

const root = scratchFolder();
let homes = 0;

/** Empty folders for a contender's database and workspace. */
export function newHome() {
  const home = join(root, String(homes++));
  const folders = { home, data: join(home, "data"), workspace: join(home, "workspace") };
  for (const folder of Object.values(folders)) mkdirSync(folder, { recursive: true });
  return folders;
}

/** A contender gets none of the user's keys or settings. */
export const environmentOf = ({ home }) => ({ ...SILENT, PATH: process.env.PATH, HOME: home, NODE_ENV: "production" });
