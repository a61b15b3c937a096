import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { copyRoomsToStore } from "../../environments/index.ts";
import { defaultWorkspace } from "../../harness.ts";
import { agentsIn, migrateStore } from "../../stores/migrate.ts";
import { isPostgresUrl, openStore } from "../../stores/open.ts";
import type { Invocation } from "../arguments.ts";
import { type Config, loadConfig } from "../config/load.ts";
import { isSqlitePath } from "../config/paths.ts";
import { createSecrets } from "../config/secrets.ts";
import { EXIT, note, print, UsageError } from "../output.ts";
import { plainLogger, withRedactedErrors } from "../with-agent.ts";

/** With no configuration and no --agent, takes the agents' names from the store. Rooms copied under a wrong name are lost. */
async function withStoredAgents(config: Config, { values }: Invocation): Promise<Config> {
  const agent = config.agents[0]!;
  const names = config.file || values.agent ? [] : await agentsIn(agent.store);
  if (!names.length) return config;
  const isGiven = values.workspace || process.env.BELAY_WORKSPACE;
  if (isGiven && names.length > 1) {
    throw new UsageError(`Say whose workspace it is with --agent. The store's agents are: ${names.join(", ")}.`);
  }
  function workspaceOf(name: string): string {
    const besideStore = join(dirname(agent.store), "..", defaultWorkspace(name));
    return existsSync(besideStore) ? besideStore : defaultWorkspace(name);
  }
  const agents = names.map((name) => ({ ...agent, name, workspace: isGiven ? agent.workspace : workspaceOf(name) }));
  return { ...config, agents };
}

/** Gives what could not be copied. */
async function copyAll(config: Config, to: string): Promise<string[]> {
  const left: string[][] = [];
  for (const from of new Set(config.agents.map(({ store }) => store))) {
    for (const [kind, { copied, unchanged, conflicts }] of Object.entries(await migrateStore({ from, to }))) {
      print(`${from}: ${kind}: ${copied} copied, ${unchanged} already there`);
      left.push(conflicts.map((name) => `${name}: it has changed on both sides`));
    }
  }
  const store = await openStore(to, { logger: plainLogger(config, note) });
  try {
    for (const { name, workspace, isolation, store: from } of config.agents) {
      if (!existsSync(workspace)) {
        note(`No rooms were copied for "${name}": there is no ${workspace}. Name them with --agent and --workspace.`);
        continue;
      }
      const { rooms, files, skipped } = await copyRoomsToStore({ agent: name, workspace, isolation, store, from });
      print(`${workspace}: rooms of "${name}": ${rooms}, files copied: ${files}`);
      left.push(skipped.map(({ path, reason }) => `${path}: ${reason}`));
    }
  } finally {
    await store.close();
  }
  return left.flat();
}

export async function migrate(invocation: Invocation): Promise<number> {
  const { values } = invocation;
  const secrets = createSecrets(process.env);
  const to = (await secrets.fill(values.to ?? "", [])) as string;
  if (secrets.missing[0]) throw new UsageError(`--to ${secrets.missing[0].message}.`);
  if (!isPostgresUrl(to)) throw new UsageError("Give --to a URL that starts with postgres://.");
  const config = await loadConfig({ ...invocation, values: { ...values, store: values.from } }, "move");
  if (!config.agents.every(({ store }) => isSqlitePath(store))) {
    throw new UsageError("Give --from the path of the SQLite store.");
  }
  const left = await withRedactedErrors(secrets, async () => copyAll(await withStoredAgents(config, invocation), to));
  if (left.length) note(`These were not copied:\n  ${left.join("\n  ")}`);
  else note("Now set store to that URL, and filesystem to store.");
  return left.length ? EXIT.failed : EXIT.done;
}
