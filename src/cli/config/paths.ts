import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isRecord } from "../../core/json.ts";
import { defaultWorkspace } from "../../harness.ts";
import { changeFields, changeValues, each } from "./change.ts";

/** A path as a file or flag gives it: `~` is the home folder, and a Windows editor's `.\` works anywhere. */
export function absolute(path: string, folder: string): string {
  const slashed = /^\.\.?\\/.test(path) ? path.replaceAll("\\", "/") : path;
  return resolve(folder, /^~(\/|$)/.test(slashed) ? join(homedir(), slashed.slice(1)) : slashed);
}

/** Whether it is a path on this machine, and no URL or the like. One letter and a colon is a Windows drive. */
const isPath = (value: unknown): value is string =>
  typeof value === "string" && /\S/.test(value) && !/^\s*[a-z][\w+.@-]+:|:\/\/|\$secret:/i.test(value);

export const isSqlitePath = (store: unknown): store is string => isPath(store) && !/^:?memory:?$/.test(store);

/** An agent's options with their paths made absolute, each resolved from the folder that `folderOf` gives for it. */
export function withAbsolutePaths(
  options: Record<string, unknown>,
  folderOf: (option: string) => string,
): Record<string, unknown> {
  const from = (option: string) => (value: unknown) => (isPath(value) ? absolute(value, folderOf(option)) : value);
  const {
    name,
    store = ".belay/belay.db",
    workspace = defaultWorkspace(String(name)),
    project,
    skills,
    sandbox,
    openApi,
  } = options;
  const skillSource = (source: unknown) =>
    isRecord(source) && source.git === undefined
      ? changeFields(source, { path: from("skills") })
      : from("skills")(source);
  return {
    ...options,
    store: isSqlitePath(store) ? from("store")(store) : store,
    workspace: from("workspace")(workspace),
    project: from("project")(project),
    skills: changeFields(skills, { sources: each(skillSource), cache: from("skills") }),
    sandbox: changeFields(sandbox, { readOnly: each(from("sandbox")), python: from("sandbox") }),
    openApi: changeFields(openApi, {
      servers: (servers) => changeValues(servers, (server) => changeFields(server, { spec: from("openApi") })),
    }),
  };
}
