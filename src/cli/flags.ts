// The flags that several commands share.
import { PERMISSION_MODES } from "../core/permissions.ts";
import type { Flag } from "./arguments.ts";

export const config: Flag = {
  value: "file",
  about: "The configuration (default: belay.yaml in this folder, if there is one)",
};
export const json: Flag = { about: "Print JSON" };
export const quiet: Flag = { short: "q", about: "Do not list tool calls on standard error" };

/** The flags that say which agent is meant, and override its options. */
export const AGENT_FLAGS: Record<string, Flag> = {
  config,
  agent: { value: "name", about: "Which agent, when the configuration has several" },
  model: { value: "model", short: "m", about: "provider:model (default: the provider whose key is set, or fake:fake)" },
  "base-url": { value: "url", about: "An OpenAI-compatible server, such as http://localhost:8000/v1" },
  workspace: { value: "folder", about: "The agent's files and memory (default: .belay/workspaces/<name>)" },
  store: { value: "store", about: "A SQLite file, a postgres:// URL or memory (default: .belay/belay.db)" },
};

/** The flags that say where a turn works, and what it may do unasked. */
export const WORK_FLAGS: Record<string, Flag> = {
  project: { value: "folder", about: "Work on this folder, such as a repository (default: the session's)" },
  sandbox: {
    value: "kind",
    choices: ["bubblewrap", "container", "off"],
    about: "Run commands in bubblewrap or a container; off runs them on this machine (default: the session's)",
  },
  mode: { value: "mode", choices: PERMISSION_MODES, about: `Permissions: ${PERMISSION_MODES.join(", ")}` },
};

export const user: Flag = { value: "id", short: "u", about: "Whose sessions, files and memory" };
export const session: Flag = { value: "id", short: "s", about: "The session to go on with (default: a new one)" };
export const TURN_FLAGS = {
  ...AGENT_FLAGS,
  user,
  session,
  continue: { short: "c", about: "Go on with the most recent session" },
  ...WORK_FLAGS,
};
