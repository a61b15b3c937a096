import { statSync } from "node:fs";
import type { Session } from "../core/agent.ts";
import type { Plugin } from "../core/plugin.ts";
import { createReActAgent } from "../react.ts";
import type { Invocation } from "./arguments.ts";
import type { AgentConfig } from "./config/load.ts";
import { note, UsageError } from "./output.ts";

const VALUE = "belay:cli.project";

/** Stores the folder with each session, so that a later command can go on there. */
export function recordProject(folder: string): Plugin {
  return {
    name: "belay:project",
    prepare({ parent, values }) {
      if (!parent && values.get(VALUE) !== folder) values.set(VALUE, folder);
      return undefined;
    },
  };
}

/** The `--project` of the session's last turn that had one. */
export async function projectOfSession(session: Session): Promise<string | undefined> {
  const folder = (await session.snapshot({ last: 1 })).values[VALUE];
  return typeof folder === "string" ? folder : undefined;
}

/** The project of the session that `--session` or `--continue` names. It is needed before the agent can be opened. */
export async function readKeptProject(
  { name, store }: AgentConfig,
  { values, switches }: Invocation,
): Promise<string | undefined> {
  if (!values.session && !switches.has("continue")) return undefined;
  const reader = await createReActAgent({ name, store, model: "fake:fake", worker: false });
  try {
    const userId = values.user;
    const sessionId = values.session ?? (await reader.sessions({ userId, limit: 1 }))[0]?.sessionId;
    const folder = sessionId && (await projectOfSession(reader.session({ userId, sessionId })));
    if (!folder) return undefined;
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
      throw new UsageError(`The session's project, ${folder}, is not there. Say where it is with --project.`);
    }
    note(`Going on in the session's project, ${folder}.`);
    return folder;
  } finally {
    await reader.close();
  }
}
