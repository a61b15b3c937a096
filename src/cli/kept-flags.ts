import { statSync } from "node:fs";
import type { Session } from "../core/agent.ts";
import type { Context } from "../core/context.ts";
import { isRecord } from "../core/json.ts";
import type { Plugin } from "../core/plugin.ts";
import { createReActAgent } from "../react.ts";
import type { Invocation } from "./arguments.ts";
import type { AgentConfig } from "./config/load.ts";
import { note, UsageError } from "./output.ts";
import { repeatedFlags } from "./suggested-commands.ts";

const VALUE = "belay:cli.flags";

/** The flags that a session keeps, so that a later command goes on in the same folder and is allowed no more. */
export type KeptFlags = { project?: string; sandbox?: string; mode?: string };

/** A flag that allows more, such as `--mode bypass`, is left out: it must be given each time. */
function keptOf({ project, sandbox, mode }: Record<string, unknown>): KeptFlags {
  return {
    ...(typeof project === "string" && { project }),
    ...((sandbox === "bubblewrap" || sandbox === "container") && { sandbox }),
    ...((mode === "explore" || mode === "dontAsk") && { mode }),
  };
}

/** Stores the command's flags with each session that it runs a turn of. */
export function recordFlags({ project }: AgentConfig, { values: given }: Invocation): Plugin[] {
  if (!given.project && !given.sandbox && !given.mode) return [];
  // The option has the folder's absolute path.
  const flags = keptOf({ ...given, project: given.project && project });
  const recorder: Plugin = {
    name: "belay:flags",
    prepare({ parent, values }) {
      if (!parent && JSON.stringify(keptIn(values.get(VALUE))) !== JSON.stringify(flags)) values.set(VALUE, flags);
      return undefined;
    },
  };
  return [recorder];
}

const keptIn = (value: unknown) => keptOf(isRecord(value) ? value : {});

/** For a command that gives each session a folder of its own. */
export function keepProject({ parent, values }: Context, project: string): void {
  const kept = keptIn(values.get(VALUE));
  if (!parent && kept.project !== project) values.set(VALUE, { ...kept, project });
}

export async function flagsOfSession(session: Session): Promise<KeptFlags> {
  return keptIn((await session.snapshot({ last: 1 })).values[VALUE]);
}

async function readKeptFlags({ name, store }: AgentConfig, { user: userId, session }: Invocation["values"]) {
  const reader = await createReActAgent({ name, store, model: "fake:fake", worker: false });
  try {
    const sessionId = session ?? (await reader.sessions({ userId, limit: 1 }))[0]?.sessionId;
    return sessionId ? await flagsOfSession(reader.session({ userId, sessionId })) : {};
  } finally {
    await reader.close();
  }
}

/**
 * Adds the flags of the session that `--session` or `--continue` names, unless the command has its own. They are needed
 * before the agent can be opened. Returns the same object if there are none to add.
 */
export async function withKeptFlags(invocation: Invocation, options: AgentConfig): Promise<Invocation> {
  const { values, switches } = invocation;
  if (!values.session && !switches.has("continue")) return invocation;
  const kept = Object.entries(await readKeptFlags(options, values));
  const added = Object.fromEntries(kept.filter(([name]) => values[name] === undefined));
  if (!Object.keys(added).length) return invocation;
  if (added.project && !statSync(added.project, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`The session's project, ${added.project}, is not there. Say where it is with --project.`);
  }
  note(`Going on with the session's ${repeatedFlags({ ...invocation, values: added }).join(" ")}`);
  return { ...invocation, values: { ...values, ...added } };
}
