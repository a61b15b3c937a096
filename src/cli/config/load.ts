import type { ChannelSettings } from "../../channels/settings.ts";
import { BelayError, type Problem } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { checkHarnessOptions, type HarnessOptions } from "../../harness.ts";
import { type Check, fields, oneOf, type Path, pathText } from "../../lib/check.ts";
import { serverChecks } from "../../server/check-options.ts";
import type { AuthSettings, ServerSettings } from "../../server/options.ts";
import { needsAuth } from "../../server/settings.ts";
import { type Invocation, namedConfig, unknownNameMessage } from "../arguments.ts";
import { UsageError } from "../output.ts";
import { readConfigFile } from "./file.ts";
import { agentNames, type Layered, mergeLayers } from "./layers.ts";
import { fallbackModel, withoutKeys } from "./model.ts";
import { createModuleOptions } from "./module-options.ts";
import { moduleLoader } from "./modules.ts";
import { fromFlags, fromVariables, parseQuotedValues } from "./overrides.ts";
import { absolute, withAbsolutePaths } from "./paths.ts";
import { withRedirectUrl } from "./redirect-url.ts";
import { LOG_LEVELS } from "./schema.ts";
import { createSecrets } from "./secrets.ts";

/** What a command does with the agents. The whole file is always checked, but it reads only the secrets and code it needs. */
const PURPOSES = {
  /** Reads and writes what is stored. */
  records: { one: true, models: false, server: false, options: ["store", "workspace", "plugins"] },
  /** Builds a request, and sends none. */
  bill: { one: true, models: false, server: false, options: undefined },
  turns: { one: true, models: true, server: false, options: undefined },
  move: { one: false, models: false, server: false, options: ["store", "workspace"] },
  work: { one: false, models: true, server: false, options: undefined },
  serve: { one: false, models: true, server: true, options: undefined },
};

export type Purpose = keyof typeof PURPOSES;

export type AgentConfig = HarnessOptions & { name: string; store: string; workspace: string };

export interface Config {
  /** The file that was read, if there was one. */
  file: string | undefined;
  agents: AgentConfig[];
  server: ServerSettings;
  auth: AuthSettings | undefined;
  /** Only for a command that serves. */
  channels?: Record<string, ChannelSettings>;
  logLevel: (typeof LOG_LEVELS)[number] | undefined;
  /** What the person should be told, such as which model was chosen for them. */
  notices: string[];
  redact(text: string): string;
}

export const sectionChecks: Record<string, Check> = { ...serverChecks, log: fields({ level: oneOf(...LOG_LEVELS) }) };

const MAX_LISTED = 50;
function selectAgents(names: string[], { values }: Invocation, one: boolean): string[] {
  const list = `The agents are: ${names.join(", ")}.`;
  if (values.agent && !names.includes(values.agent))
    throw new UsageError(`${unknownNameMessage("agent", values.agent, names)} ${list}`);
  if (values.agent) return [values.agent];
  if (names.length > 1 && (one || values.workspace)) throw new UsageError(`Say which agent with --agent. ${list}`);
  return names;
}

function formatProblems(problems: Problem[], origin: Layered["origin"]): string {
  const placed = problems
    .map(({ path, message }) => ({ message, ...origin(path) }))
    .sort((a, b) => a.line - b.line || 0);
  const lines = [
    ...new Set(placed.map(({ place, name, message }) => `${place ? `${place}: ` : ""}${name} ${message}`)),
  ];
  const shown =
    lines.length > MAX_LISTED ? [...lines.slice(0, MAX_LISTED), `and ${lines.length - MAX_LISTED} more`] : lines;
  return `The configuration has ${lines.length === 1 ? "a fault" : `${lines.length} faults`}:\n  ${shown.join("\n  ")}`;
}

/** Defaults, then the file, BELAY_* variables and flags. Throws one `invalid_config` that lists every fault. */
export async function loadConfig(invocation: Invocation, purpose: Purpose, env = process.env): Promise<Config> {
  const needs = PURPOSES[purpose];
  const configPath = namedConfig(invocation, env);
  const file = invocation.ignoresFolder ? undefined : await readConfigFile(configPath);
  const names = file || !invocation.values.agent ? agentNames(file) : [invocation.values.agent];
  const chosen = selectAgents(names, invocation, needs.one);
  const variables = fromVariables(env, names);
  const { tree, origin } = mergeLayers(file, names, [...variables.overrides, ...fromFlags(invocation.values)]);
  const secrets = createSecrets(env);
  const filled = parseQuotedValues(await secrets.fill(tree, [])) as Layered["tree"];
  const load = moduleLoader(file?.folder ?? process.cwd());
  const notices = new Set<string>();
  const problems: Problem[] = [];

  function needed(path: Path): boolean {
    const [section, name, option] = path.map(String);
    if (section !== "agents") return needs.server;
    const isOfModel = path.includes("model") || option === "embedding";
    return chosen.includes(name!) && (needs.models || !isOfModel) && (needs.options?.includes(option!) ?? true);
  }

  const loadFile = (module: string, path: Path) => load(absolute(module, origin(path).folder));
  const modules = createModuleOptions({ loadFile, needed, problems });

  async function readAgent(name: string): Promise<unknown> {
    const [given, at] = [filled.agents[name], ["agents", name]];
    if (!isRecord(given))
      return void problems.push({ path: at, message: "must be an agent's options, under its name" });
    if ((given.name ?? name) !== name)
      problems.push({ path: [...at, "name"], message: `cannot be set: it is "${name}", its key` });
    const lacksModelName = chosen.includes(name) && isRecord(given.model) && !given.model.model;
    if (lacksModelName && invocation.values["base-url"]) {
      throw new UsageError("--base-url needs --model, the name of a model on that server.");
    }
    if (lacksModelName && env.BELAY_MODEL_BASE_URL) {
      throw new UsageError("BELAY_MODEL_BASE_URL needs BELAY_MODEL, the name of a model on that server.");
    }
    const callsModels = needs.models && chosen.includes(name);
    const fallback = given.model === undefined ? fallbackModel(env) : undefined;
    if (fallback && callsModels) notices.add(fallback.notice);
    const named = { ...given, name, model: given.model ?? fallback?.model };
    const options = withAbsolutePaths(
      callsModels ? named : (withoutKeys(named) as typeof named),
      (option) => origin([...at, option]).folder,
    );
    await modules.loadInto(options, at);
    if (options.shell) options.shell = secrets.withheldFrom(options.shell);
    if (isRecord(options.credentials)) options.credentials = withRedirectUrl(options.credentials, filled.server);
    problems.push(...checkHarnessOptions(options, at));
    // This command does not read the embedding model's key, so its searches go by words.
    if (!callsModels) delete options.embedding;
    return options;
  }

  const agents: AgentConfig[] = [];
  for (const name of names) {
    const options = await readAgent(name);
    if (chosen.includes(name)) agents.push(options as AgentConfig);
  }
  if (isRecord(filled.auth) && filled.auth.authenticate !== undefined) {
    // A command that serves nothing loads no module, and a module that fails to load has been reported.
    const authenticate = (await modules.load(filled.auth.authenticate, ["auth", "authenticate"])) ?? (() => undefined);
    filled.auth = { ...filled.auth, authenticate };
  }
  let channels: Config["channels"];
  if (filled.channels !== undefined) {
    const { readChannels } = await import("./channels.ts");
    const reading = { agents: names, served: chosen, load: needs.server ? loadFile : undefined, problems, notices };
    channels = await readChannels(filled.channels, reading);
  }
  for (const [section, check] of Object.entries(sectionChecks)) {
    if (filled[section] !== undefined) problems.push(...check(filled[section], [section]));
  }
  if (needs.server && filled.auth === undefined && isRecord(filled.server)) problems.push(...needsAuth(filled.server));

  // Report a missing secret once: skip other problems with the same setting.
  const unfilled = new Set(secrets.missing.map(({ path }) => pathText(path)));
  const faults = [
    ...secrets.missing.filter(({ path }) => needed(path)),
    ...problems.filter(({ path }) => !unfilled.has(pathText(path))),
  ];
  if (faults.length) throw new BelayError("invalid_config", secrets.redact(formatProblems(faults, origin)));

  for (const stray of variables.unknownVariables)
    if (!secrets.uses(stray)) notices.add(`${stray} names no setting, and is ignored.`);
  return {
    file: file?.name,
    agents,
    server: (filled.server ?? {}) as ServerSettings,
    auth: filled.auth as AuthSettings | undefined,
    ...(channels && { channels }),
    logLevel: (filled.log as { level?: Config["logLevel"] } | undefined)?.level,
    notices: [...notices],
    redact: secrets.redact,
  };
}
