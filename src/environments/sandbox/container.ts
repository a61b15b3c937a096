import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { BelayError } from "../../core/errors.ts";
import type { ExecOptions } from "../../core/workspace.ts";
import { TEMP_PREFIX } from "../local/lock.ts";
import { startKeeper } from "../process/keeper.ts";
import { hasProcessEnded, processTag } from "../process/process-tag.ts";
import { runProcess } from "../process/run-process.ts";
import { assertPosix, inShell, localeVariables, shellQuote, withWatchdog } from "../process/shell.ts";
import { ROOM_MOUNT, type Runner } from "../runner.ts";
import { perScope } from "../scopes.ts";
import type { ContainerSettings } from "../settings.ts";
import { type Mount, withMounts } from "./mounts.ts";
import { findProgram } from "./programs.ts";

const PREFIX = "belay.";
/** The first start may have to pull the image. */
const PROBE_TIMEOUT_MS = 600_000;
const ENGINE_TIMEOUT_MS = 30_000;
const SECURITY_OPTIONS = "--format={{.SecurityOptions}}";
/** The engine's command reads these itself, so a container's values for them cannot go by way of its environment. */
const READ_BY_ENGINE = /^(HOME|PATH|TMPDIR|(DOCKER|CONTAINERS?|XDG|LD)_.*|\w+_proxy)$/i;

/** Docker would fill these in from its own configuration, passwords and all. */
const NO_PROXIES = Object.fromEntries(
  ["http", "https", "ftp", "all"]
    .flatMap((kind) => [`${kind}_proxy`, `${kind.toUpperCase()}_PROXY`])
    .map((name) => [name, ""]),
);

function mountArgument(mount: Mount, podman: boolean): string {
  // Unless told not to, Podman fills a tmpfs with the very files that it is meant to cover.
  const fields =
    mount.kind === "empty"
      ? ["type=tmpfs", `target=${mount.at}`, "readonly", ...(podman ? ["notmpcopyup"] : [])]
      : ["type=bind", `source=${mount.source}`, `target=${mount.at}`, ...(mount.kind === "read" ? ["readonly"] : [])];
  // The value is a line of CSV.
  const quote = (field: string) => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field);
  return `--mount=${fields.map(quote).join(",")}`;
}

/** Makes the files that a command writes belong to this user. In rootless Docker, that user is the container's root. */
function userArgument(podman: boolean, isRootlessDocker: boolean): string {
  const uid = process.getuid!();
  if (podman && uid !== 0) return "--userns=keep-id";
  return isRootlessDocker ? "--user=0:0" : `--user=${uid}:${process.getgid!()}`;
}

/** There is no `--init`, which Podman may lack: a command's outer shell reaps orphans. */
function limits(settings: ContainerSettings): string[] {
  return [
    ...["--rm", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only"],
    ...["--pids-limit=512", `--memory=${settings.memoryMb ?? 2048}m`],
    ...(settings.cpus ? [`--cpus=${settings.cpus}`] : []),
  ];
}

const newName = () => `${PREFIX}${processTag()}.${randomUUID()}`;

/**
 * One container for each command. Those of a scope join an idle container that holds their `/tmp` and network.
 * Rejects with `sandbox_error` unless a container can write in `roomsFolder`.
 */
export async function startContainers(settings: ContainerSettings, roomsFolder: string): Promise<Runner> {
  assertPosix();
  const names = settings.engine ? [settings.engine] : ["docker", "podman"];
  const engine = names.map(findProgram).find(Boolean);
  if (!engine) {
    throw new BelayError(
      "sandbox_error",
      `The container sandbox needs ${names.join(" or ")}, which was not found. Install it, or set sandbox.engine.`,
    );
  }
  const image = settings.image ?? "debian:stable-slim";
  const extra = (settings.readOnly ?? []).map(
    (path): Mount => ({ kind: "read", source: resolve(path), at: resolve(path) }),
  );
  const runEngine = (...args: string[]) =>
    runProcess({ argv: [engine, ...args], env: process.env }, { timeoutMs: ENGINE_TIMEOUT_MS });
  // Podman is often installed under the name docker.
  const podman = /podman/i.test((await runEngine("--version")).output);
  const isRootlessDocker = !podman && /name=rootless/.test((await runEngine("info", SECURITY_OPTIONS)).output);
  const user = userArgument(podman, isRootlessDocker);
  const network = settings.network ? [] : ["--network=none"];

  const sharedBy = perScope(async () => {
    const name = newName();
    const own = [`--name=${name}`, "--interactive", "--volume=/tmp", ...limits(settings), user, ...network];
    const argv = [engine, "run", ...own, "--entrypoint=/bin/sh", image, "-c", "echo ready:; read _"];
    const keeper = await startKeeper({ argv, env: process.env });
    // A network can be joined only from the user namespace that owns it.
    const sameUser = user.startsWith("--userns") ? `--userns=container:${name}` : user;
    return { ...keeper, joinArguments: [`--volumes-from=${name}`, `--network=container:${name}`, sameUser] };
  });

  async function run(command: string, mounts: Mount[], cwd: string, options: ExecOptions) {
    const name = newName();
    const shared = options.scope && (await sharedBy(options.scope));
    const variables = Object.entries({ HOME: ROOM_MOUNT, ...NO_PROXIES, ...localeVariables(), ...options.env });
    // A value given by name alone stays off the command line, which every user of the host can read.
    const passed = variables.map(([key, value]) => `--env=${READ_BY_ENGINE.test(key) ? `${key}=${value}` : key}`);
    const env = { ...process.env, ...Object.fromEntries(variables.filter(([key]) => !READ_BY_ENGINE.test(key))) };
    const [shell, ...args] = inShell(command);
    const argv = [
      ...[
        engine!,
        "run",
        `--name=${name}`,
        ...limits(settings),
        ...(shared?.joinArguments ?? ["--tmpfs=/tmp:exec", user, ...network]),
        ...[...extra, ...mounts].map((mount) => mountArgument(mount, podman)),
        ...passed,
      ],
      ...[`--workdir=${cwd}`, `--entrypoint=${shell}`, image, ...args],
    ];
    let ended = false;
    try {
      const result = await runProcess(
        withWatchdog({ argv, env }, `${shellQuote(engine!)} rm --force ${name}`),
        options,
      );
      ended = result.exitCode !== null;
      return result;
    } finally {
      // Killing the engine's command leaves its container running.
      if (!ended) await runEngine("rm", "--force", name);
    }
  }

  const trial = mkdtempSync(join(roomsFolder, TEMP_PREFIX));
  try {
    const room: Mount = { kind: "write", source: trial, at: ROOM_MOUNT };
    const command = "(: > written) 2>/dev/null; :";
    const probe = await run(command, [room], ROOM_MOUNT, { timeoutMs: PROBE_TIMEOUT_MS });
    if (probe.exitCode !== 0) {
      throw new BelayError(
        "sandbox_error",
        `${basename(engine)} cannot run the image ${image}: ${probe.output.trim().slice(-600) || "it gave no answer"}`,
      );
    }
    if (!existsSync(join(trial, "written"))) {
      throw new BelayError(
        "sandbox_error",
        `A container of ${basename(engine)} cannot write in ${roomsFolder}. The engine must run on this machine, without userns-remap, and SELinux must let containers use that folder.`,
      );
    }
  } finally {
    rmSync(trial, { recursive: true, force: true });
  }
  const listed = await runEngine("ps", "--all", `--filter=name=${PREFIX}`, "--format={{.Names}}");
  const abandoned = listed.output
    .split("\n")
    .filter((name) => name.startsWith(PREFIX) && hasProcessEnded(name.split(".")[1]!));
  if (abandoned.length) await runEngine("rm", "--force", "--volumes", ...abandoned);

  return {
    run: (command, folders, options) => withMounts(folders, (mounts, cwd) => run(command, mounts, cwd, options)),
  };
}
