import { isRecord } from "../core/json.ts";
import type { SandboxProvider } from "../core/sandbox-provider.ts";
import type { Workspace } from "../core/workspace.ts";
import { type Check, expecting, fields, filledText, flag, listOf, oneOf, positive, whole } from "../lib/check.ts";

export type Isolation = "user" | "session" | "agent";

export interface BubblewrapSettings {
  kind: "bubblewrap";
  /** Share the host's network. Default `false`. */
  network?: boolean;
  /** More of the host's folders to show, read-only and at the same paths, such as a toolchain in `/opt`. */
  readOnly?: string[];
  /** A Python virtual environment. It is shown read-only with its interpreter, and comes first on the `PATH`. */
  python?: string;
  /** For each command. By default half of the machine's memory. */
  memoryMb?: number;
}

export interface ContainerSettings extends Omit<BubblewrapSettings, "kind" | "python"> {
  kind: "container";
  /** Default `debian:stable-slim`. It needs `sh`. */
  image?: string;
  /** The command to run. By default `docker`, or else `podman`. */
  engine?: string;
  /** Default 2,048. */
  memoryMb?: number;
  cpus?: number;
}

export interface CommandSettings {
  kind: "command";
  /** Runs a program on another machine and passes standard input on, as `["ssh", "build-box"]` does. */
  prefix: (string | number)[];
}

export type SandboxSettings =
  false | "bubblewrap" | BubblewrapSettings | ContainerSettings | CommandSettings | SandboxProvider;

export const isProvider = (sandbox: unknown): sandbox is SandboxProvider =>
  typeof (sandbox as SandboxProvider | undefined)?.open === "function";

/** Whether commands run on another machine, which needs a copy of the files. */
export const isRemote = (sandbox: SandboxSettings | undefined): sandbox is CommandSettings | SandboxProvider =>
  isProvider(sandbox) || (typeof sandbox === "object" && sandbox.kind === "command");

export function describeSandbox(sandbox: SandboxSettings | undefined): Workspace["sandbox"] {
  if (!sandbox) return undefined;
  if (sandbox === "bubblewrap") return { kind: sandbox, network: false };
  if (isProvider(sandbox)) return { kind: "provider" };
  if (sandbox.kind === "command") return { kind: sandbox.kind, isShared: true };
  return { kind: sandbox.kind, network: sandbox.network ?? false };
}

/** Gives the folder that one session works in, or `undefined` for its room. A child works in its parent's. */
type ProjectOfSession = (session: { userId: string | undefined; sessionId: string }) => string | undefined;

export interface WorkspaceSettings {
  workspace: string;
  /** Who shares a room. Default `"user"`. */
  isolation?: Isolation;
  /** A folder that the file tools and the shell work in instead of the room, or a function that gives each session's. */
  project?: string | ProjectOfSession;
  /** Where rooms live. Default `"local"`. */
  filesystem?: "local" | "store";
  sandbox?: SandboxSettings;
}

const kind = oneOf("bubblewrap", "container", "command");
const onThisMachine = { kind, network: flag, readOnly: listOf(filledText), memoryMb: whole(16) };
const image = expecting("an image's name", (value) => typeof value === "string" && /^\w\S*$/.test(value));
const namesProgram = expecting(
  'a program and its arguments as a list, such as ["ssh", "build-box"]',
  (value) => Array.isArray(value) && value.length > 0 && value[0] !== "",
);
/** YAML reads the port in `[ssh, -p, 2222]` as a number. */
const word = expecting("text or a number", (value) => typeof value === "string" || typeof value === "number");
const prefix: Check = (value, path) => [
  ...namesProgram(value, path),
  ...(Array.isArray(value) ? listOf(word)(value, path) : []),
];
const bubblewrap = fields({ ...onThisMachine, python: filledText }, { required: ["kind"] });
const container = fields({ ...onThisMachine, image, engine: filledText, cpus: positive });
const command = fields({ kind, prefix }, { required: ["prefix"] });
const shorthand = expecting(
  'false, "bubblewrap", { kind: "bubblewrap" | "container" | "command" } or a SandboxProvider',
  (value) => value === false || value === "bubblewrap",
);

const checkSandbox: Check = (value, path) => {
  if (isProvider(value)) return [];
  if (!isRecord(value)) return shorthand(value, path);
  if (value.kind === "command") return command(value, path);
  return (value.kind === "container" ? container : bubblewrap)(value, path);
};

export const workspaceChecks: Record<string, Check> = {
  workspace: filledText,
  isolation: oneOf("user", "session", "agent"),
  project: (value, path) => (typeof value === "function" ? [] : filledText(value, path)),
  filesystem: oneOf("local", "store"),
  sandbox: checkSandbox,
};
