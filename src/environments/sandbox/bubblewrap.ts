import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { BelayError, messageOf } from "../../core/errors.ts";
import type { ExecOptions } from "../../core/workspace.ts";
import { inside } from "../paths.ts";
import { withNotes } from "../process/output.ts";
import { runProcess } from "../process/run-process.ts";
import { inShell, localeVariables } from "../process/shell.ts";
import { type CommandFolders, ROOM_MOUNT, type Runner } from "../runner.ts";
import { perScope } from "../scopes.ts";
import type { BubblewrapSettings } from "../settings.ts";
import { gitConfigFor, worktreeMount } from "./git.ts";
import { ulimits, watchLimits } from "./limits.ts";
import { type BindMount, type Mount, mask, viewOf, withMounts } from "./mounts.ts";
import { type Namespaces, openNamespaces } from "./namespaces.ts";
import { findProgram, SYSTEM_PATH } from "./programs.ts";
import { findVirtualEnvironment } from "./python.ts";

/** With `--as-pid-1`, bwrap ends only after every process in the sandbox has. */
const ISOLATED = ["--unshare-all", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL"];
const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/** The rest of /etc may hold secrets. */
const ETC_FILES = [
  "/etc/alternatives",
  "/etc/ld.so.cache",
  "/etc/passwd",
  "/etc/group",
  "/etc/localtime",
  "/etc/fonts",
];
const NETWORK_ETC_FILES = [
  "/etc/resolv.conf",
  "/etc/hosts",
  "/etc/nsswitch.conf",
  "/etc/ssl/certs",
  "/etc/pki/tls/certs",
  "/etc/pki/ca-trust",
];
const HOSTS = "127.0.0.1 localhost\n::1 localhost\n";
const OWN_PROGRAMS = "/run/belay/bin";
const TMP_MB = 1024;
const PROBE_TIMEOUT_MS = 30_000;

function mountArguments(mounts: Mount[]): string[] {
  const made = mounts.flatMap((mount) =>
    mount.kind === "empty"
      ? ["--tmpfs", mount.at]
      : [mount.kind === "write" ? "--bind" : "--ro-bind", mount.source, mount.at],
  );
  return [...made, ...mounts.flatMap((mount) => (mount.kind === "empty" ? ["--remount-ro", mount.at] : []))];
}

const bindReadOnly = (path: string) => ["--ro-bind", path, path];

function systemArguments(): string[] {
  return SYSTEM.filter(existsSync).flatMap((path) =>
    lstatSync(path).isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : bindReadOnly(path),
  );
}

/** An application in /usr/src/app would otherwise show its keys and every room along with /usr. */
function masksFor(secrets: string[], shown: string[]): Mount[] {
  const exposed = secrets.filter((path) => existsSync(path) && shown.some((folder) => inside(folder, path)));
  const needed = (path: string) => SYSTEM_PATH.split(":").some((folder) => inside(path, folder) !== undefined);
  const covered = [...new Set(exposed)].filter((path) => !needed(path));
  return covered
    .filter((path) => !covered.some((other) => inside(other, path)))
    .map((path) => mask(path, lstatSync(path)));
}

/**
 * A command could replace a folder of the lasting `/tmp` with a link, and so steer where the next command's mounts
 * are made. A read-only cover over the top folder prevents that.
 */
function coversInTmp(paths: string[]): Mount[] {
  const tops = paths.flatMap((path) => /^\/tmp\/[^/]+(?=\/)/.exec(path) ?? []);
  return [...new Set(tops)].map((at) => ({ kind: "empty", at }));
}

/** The host's programs that commands get besides the system's: the mounts, and the variables that find them. */
async function toolchainOf({ readOnly = [], python }: BubblewrapSettings) {
  const isInSystem = (path: string) => SYSTEM.some((folder) => inside(folder, path) !== undefined);
  const venv = python === undefined ? undefined : findVirtualEnvironment(python);
  const node = isInSystem(process.execPath) ? [] : [process.execPath];
  const folders = [...readOnly.map((path) => resolve(path)), ...node];
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .filter((path) => folders.some((folder) => inside(folder, path) !== undefined));
  const forPython = venv?.folders.filter((path) => path === venv.root || !isInSystem(path)) ?? [];
  const mounts = [...folders, ...forPython].map((path): BindMount => ({ kind: "read", source: path, at: path }));
  // There is no ripgrep for some platforms, and commands must work there too.
  const ripgrep = await import("@vscode/ripgrep").catch(() => undefined);
  if (ripgrep) mounts.push({ kind: "read", source: ripgrep.rgPath, at: `${OWN_PROGRAMS}/rg` });
  const PATH = [...(venv ? [join(venv.root, "bin")] : []), ...onPath, ...node.map(dirname), SYSTEM_PATH, OWN_PROGRAMS];
  return { mounts, env: { PATH: PATH.join(":"), ...(venv && { VIRTUAL_ENV: venv.root }) } };
}

/** What one command has that another may not. */
interface CommandView {
  mounts: Mount[];
  cwd: string;
  git: { config: string; repository?: BindMount };
  shared?: Namespaces;
}

/** Rejects with `sandbox_error` unless a command runs in the sandbox. */
export async function startBubblewrap(settings: BubblewrapSettings, secrets: string[]): Promise<Runner> {
  const bwrap = findProgram("bwrap");
  if (!bwrap) {
    throw new BelayError(
      "sandbox_error",
      'The sandbox needs bubblewrap, and there is no bwrap on the PATH. Install it (Linux only: apt install bubblewrap), or use { kind: "container" }.',
    );
  }
  const { network = false, memoryMb } = settings;
  const toolchain = await toolchainOf(settings);
  const tmpBytes = Math.min(TMP_MB, memoryMb ?? TMP_MB) * 2 ** 20;
  const base = [
    ...[bwrap, ...ISOLATED, ...systemArguments(), "--proc", "/proc", "--dev", "/dev"],
    ...[...ETC_FILES, ...(network ? NETWORK_ETC_FILES : [])].filter(existsSync).flatMap(bindReadOnly),
  ];
  const unshared = [
    ...(network ? ["--share-net"] : []),
    ...["/tmp", "/dev/shm"].flatMap((path) => ["--size", String(tmpBytes), "--tmpfs", path]),
  ];
  const setup = ulimits(memoryMb);

  async function launch(command: string, { mounts, cwd, git, shared }: CommandView, options: ExecOptions) {
    const shown = [...toolchain.mounts, ...(git.repository ? [git.repository] : [])];
    const paths = shown.map(({ at }) => at);
    const all = [...masksFor(secrets, SYSTEM), ...coversInTmp(paths), ...shown, ...masksFor(secrets, paths), ...mounts];
    const files = { "/etc/gitconfig": git.config, ...(!network && { "/etc/hosts": HOSTS }) };
    const argv = [
      ...[...(shared?.enter ?? []), ...base, ...(shared?.share ?? unshared), ...mountArguments(all)],
      ...Object.keys(files).flatMap((path, index) => ["--file", String(3 + index), path]),
      ...["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", cwd, ...inShell(command, setup)],
    ];
    const env = { ...toolchain.env, HOME: ROOM_MOUNT, ...localeVariables(), ...options.env };
    const notes: string[] = [];
    const watch = (pid: number) => watchLimits(pid, memoryMb, (note) => notes.push(note));
    // The process is detached, so the command has no terminal that it could type into.
    return withNotes(await runProcess({ argv, env, files: Object.values(files), watch }, options), notes);
  }

  /** Says why `command` failed, if it did. */
  async function probe(command: string, shared?: Namespaces): Promise<string | undefined> {
    const view = { mounts: [], cwd: "/", git: { config: "" }, shared };
    const { exitCode, output } = await launch(command, view, { timeoutMs: PROBE_TIMEOUT_MS });
    return exitCode === 0 ? undefined : output.trim() || "it gave no answer";
  }

  const open = () => openNamespaces(bwrap, network, tmpBytes);
  const cannotShare = await open().then((shared) => probe(":", shared).finally(shared.close), messageOf);
  const cannotStart = cannotShare && (await probe(":"));
  if (cannotStart) {
    throw new BelayError(
      "sandbox_error",
      `The bubblewrap sandbox cannot start: ${cannotStart}. It needs version 0.7 or later and user namespaces, which Docker's default profile and Ubuntu's AppArmor rules may forbid.`,
    );
  }
  const pythonFailure = settings.python && (await probe("python -c pass"));
  if (pythonFailure) {
    throw new BelayError(
      "sandbox_error",
      `The Python of ${settings.python} does not run in the sandbox: ${pythonFailure}. Add the folders that it needs to sandbox.readOnly.`,
    );
  }

  const sharedBy = perScope(open);
  const gitByProject = new LRUCache<string, CommandView["git"]>({ max: 1000 });

  async function gitOf({ project, room, definition }: CommandFolders): Promise<CommandView["git"]> {
    const root = project?.root ?? "";
    const git = gitByProject.get(root) ?? {
      config: await gitConfigFor(project?.root),
      repository: project && worktreeMount(root, [root, room.root, definition.root]),
    };
    gitByProject.set(root, git);
    return git;
  }

  return {
    warning:
      cannotShare && `Each command gets a /tmp and a network of its own, not its session's, because: ${cannotShare}`,
    async run(command, folders, options) {
      const git = await gitOf(folders);
      const shared = options.scope && !cannotShare ? await sharedBy(options.scope) : undefined;
      return withMounts(folders, (mounts, cwd) => launch(command, { mounts, cwd, git, shared }, options));
    },
    jail(program, folder) {
      const itself: Mount = { kind: "read", source: program, at: program };
      const mounts = [...masksFor(secrets, SYSTEM), itself, ...viewOf(folder, ROOM_MOUNT, "read")];
      return [bwrap, ...ISOLATED, ...systemArguments(), ...mountArguments(mounts), "--chdir", ROOM_MOUNT];
    },
  };
}
