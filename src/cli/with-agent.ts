import { existsSync } from "node:fs";
import type { BelayAgent } from "../core/agent.ts";
import { messageOf } from "../core/errors.ts";
import type { Logger } from "../core/logger.ts";
import type { Plugin } from "../core/plugin.ts";
import { bootHarness, type HarnessOptions } from "../harness.ts";
import type { Invocation } from "./arguments.ts";
import { type AgentConfig, type Config, loadConfig, type Purpose } from "./config/load.ts";
import { isSqlitePath } from "./config/paths.ts";
import { LOG_LEVELS } from "./config/schema.ts";
import { hasDataFolder, markDataFolder } from "./data-folder.ts";
import { recordFlags, withKeptFlags } from "./kept-flags.ts";
import { note } from "./output.ts";

/** Logs in plain words, for a person at a terminal. */
export function plainLogger({ logLevel = "warn", redact }: Config, write: (text: string) => void): Logger {
  const at = (level: keyof Logger) => (fields: Record<string, unknown>, message: string) => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(logLevel)) return;
    const details = Object.entries(fields)
      .filter(([name, value]) => value !== undefined && !/^(agent|userId|sessionId|turnId)$/.test(name))
      .filter(([, value]) => !message.includes(messageOf(value)))
      .map(([name, value]) => `${name}: ${messageOf(value)}`);
    write(
      redact(`${level === "warn" ? "warning" : level}: ${message}${details.length ? ` (${details.join(", ")})` : ""}`),
    );
  };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/** Runs `work`, and keeps the configuration's secrets out of whatever it throws. */
export async function withRedactedErrors<T>({ redact }: Pick<Config, "redact">, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Error) Object.defineProperty(error, "message", { value: redact(error.message) });
    throw error;
  }
}

export const isStoreMissing = ({ store }: Pick<AgentConfig, "store">): boolean =>
  isSqlitePath(store) && !existsSync(store);

/** What a command changes in the configured agent. */
export interface Adjustment extends Partial<HarnessOptions> {
  adaptPlugins?(plugins: Plugin[]): Plugin[];
}

/** The configuration, and the command line that it comes from, with the flags that its session keeps. */
async function configure(given: Invocation, purpose: Purpose): Promise<{ config: Config; invocation: Invocation }> {
  const config = await loadConfig(given, purpose);
  const options = config.agents[0]!;
  if (purpose === "records" || isStoreMissing(options)) return { config, invocation: given };
  const invocation = await withRedactedErrors(config, () => withKeptFlags(given, options));
  return { config: invocation === given ? config : await loadConfig(invocation, purpose), invocation };
}

/**
 * Opens the agent for a short-lived command, and closes it after `use`. The agent does not run turns that other
 * processes submitted, schedules or retention.
 */
export async function withAgent<T>(
  given: Invocation,
  purpose: "records" | "bill" | "turns",
  use: (agent: BelayAgent) => Promise<T>,
  adjust?: (options: AgentConfig, config: Config) => Adjustment,
): Promise<T> {
  const hadDataFolder = hasDataFolder();
  const { config, invocation } = await configure(given, purpose);
  for (const notice of config.notices) note(notice);
  const { schedules: _schedules, retention: _retention, ...options } = config.agents[0]!;
  return withRedactedErrors(config, async () => {
    const { adaptPlugins = (plugins: Plugin[]) => plugins, ...adjusted } = adjust?.(options, config) ?? {};
    const settings: HarnessOptions = {
      ...options,
      // Only a turn, or a command that asks for it, makes a store: a mistyped path must not leave an empty one.
      ...(purpose !== "turns" && isStoreMissing(options) && { store: "memory" }),
      ...(purpose === "records" && { mcp: false, openApi: false, sandbox: false, skills: false, project: undefined }),
      // Its secrets have not been read.
      ...(purpose === "records" && { notify: undefined, credentials: undefined }),
      // The workspace's tools.json, which names programs to start, is by default in the working folder.
      ...(invocation.ignoresFolder && !invocation.values.workspace && { mcp: false }),
      worker: purpose === "turns" ? "own" : false,
      logger: plainLogger(config, note),
      ...adjusted,
    };
    const recorder = purpose === "turns" ? recordFlags(options, invocation) : [];
    const agent = await bootHarness(settings, (plugins) => adaptPlugins([...plugins, ...recorder])).finally(() => {
      if (!hadDataFolder) markDataFolder();
    });
    try {
      return await use(agent);
    } finally {
      await agent.close({ drainMs: 5000 });
    }
  });
}
