import { isRecord } from "../core/json.ts";
import { type Check, expecting, fields, filledText, flag, listOf, oneOf, positive, whole } from "../lib/check.ts";

export type Isolation = "user" | "session" | "agent";

export interface BubblewrapSettings {
  kind: "bubblewrap";
  /** Share the host's network. Default `false`. */
  network?: boolean;
  /** More of the host's folders to show, read-only and at the same paths, such as a toolchain in `/opt`. */
  readOnly?: string[];
}

export interface ContainerSettings extends Omit<BubblewrapSettings, "kind"> {
  kind: "container";
  /** Default `debian:stable-slim`. It needs `sh`. */
  image?: string;
  /** The command to run. By default `docker`, or else `podman`. */
  engine?: string;
  /** Default 2,048. */
  memoryMb?: number;
  cpus?: number;
}

export type SandboxSettings = false | "bubblewrap" | BubblewrapSettings | ContainerSettings;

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

const anySandbox = { kind: oneOf("bubblewrap", "container"), network: flag, readOnly: listOf(filledText) };
const image = expecting("an image's name", (value) => typeof value === "string" && /^\w\S*$/.test(value));
const bubblewrap = fields(anySandbox, { required: ["kind"] });
const container = fields({ ...anySandbox, image, engine: filledText, memoryMb: whole(16), cpus: positive });
const shorthand = expecting(
  'false, "bubblewrap" or { kind: "bubblewrap" | "container" }',
  (value) => value === false || value === "bubblewrap",
);

export const workspaceChecks: Record<string, Check> = {
  workspace: filledText,
  isolation: oneOf("user", "session", "agent"),
  project: (value, path) => (typeof value === "function" ? [] : filledText(value, path)),
  filesystem: oneOf("local", "store"),
  sandbox: (value, path) =>
    (isRecord(value) ? (value.kind === "container" ? container : bubblewrap) : shorthand)(value, path),
};
