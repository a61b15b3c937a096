import { existsSync } from "node:fs";
import { copyRoomsToStore } from "../../environments/index.ts";
import { migrateStore } from "../../stores/migrate.ts";
import { isPostgresUrl, openStore } from "../../stores/open.ts";
import { plainLogger, redacting } from "../agents.ts";
import type { Invocation } from "../arguments.ts";
import { type Config, loadConfig } from "../config/load.ts";
import { isSqlitePath } from "../config/paths.ts";
import { createSecrets } from "../config/secrets.ts";
import { EXIT, note, print, UsageError } from "../output.ts";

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
  const left = await redacting(secrets, () => copyAll(config, to));
  if (left.length) note(`These were not copied:\n  ${left.join("\n  ")}`);
  else note("Now set store to that URL, and filesystem to store.");
  return left.length ? EXIT.failed : EXIT.done;
}
