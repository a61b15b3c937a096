import { BelayError } from "../core/errors.ts";
import type { Environment, Files, Workspace } from "../core/workspace.ts";
import { withMembers } from "../lib/with-members.ts";

async function refuseDefinition(environment: Environment, path: string): Promise<void> {
  // An environment that cannot say where a path leads might be writing the definition.
  const location = await environment.locate?.(path);
  if (location && !location.defines) return;
  throw new BelayError("forbidden", `${path} defines the agent, and this caller may not change that.`);
}

/** Replacements for the methods that write. `environment` says where their paths lead. */
function checkedWrites(environment: Environment) {
  const checked =
    <Rest extends unknown[]>(write: (path: string, ...rest: Rest) => Promise<void>) =>
    async (path: string, ...rest: Rest) => {
      await refuseDefinition(environment, path);
      await write(path, ...rest);
    };
  return { write: checked, append: checked, remove: checked };
}

/** A workspace that refuses to change the files that define the agent. A sandbox already mounts them read-only. */
export function withLockedDefinition(workspace: Workspace): Workspace {
  const writes = checkedWrites(workspace);
  return withMembers(workspace, {
    ...writes,
    own: (own) => own && withMembers<Files>(own, writes),
    shared: (shared) => withMembers<Files>(shared, writes),
    project: (project) => project && withMembers<Environment>(project, checkedWrites(project)),
  });
}
