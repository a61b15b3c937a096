import { randomUUID } from "node:crypto";
import { basename, resolve } from "node:path";
import { BelayError } from "../../core/errors.ts";
import type { ExecOptions } from "../../core/workspace.ts";
import { hasProcessEnded, processTag } from "../owners.ts";
import { inShell, localeVariables, runProcess, shellQuote, withWatchdog } from "../process.ts";
import { ROOM_MOUNT, type Runner } from "../runner.ts";
import type { ContainerSettings } from "../settings.ts";
import { type Mount, withMounts } from "./mounts.ts";
import { findProgram } from "./programs.ts";

const PREFIX = "belay.";
/** The first start may have to pull the image. */
const PROBE_TIMEOUT_MS = 600_000;
const ENGINE_TIMEOUT_MS = 30_000;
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

/** Makes the files that a command writes belong to this user. Rootless Podman has its own option for that. */
function userArguments(podman: boolean): string[] {
  const uid = process.getuid?.();
  if (uid === undefined) return [];
  if (podman && uid !== 0) return ["--userns=keep-id"];
  return [`--user=${uid}:${process.getgid?.()}`];
}

function limits(settings: ContainerSettings, podman: boolean): string[] {
  return [
    ...["--rm", "--init", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only", "--tmpfs=/tmp:exec"],
    ...["--pids-limit=512", `--memory=${settings.memoryMb ?? 2048}m`, ...userArguments(podman)],
    ...(settings.cpus ? [`--cpus=${settings.cpus}`] : []),
    ...(settings.network ? [] : ["--network=none"]),
  ];
}

/** One container for each command. Rejects with `sandbox_error` unless one runs. */
export async function startContainers(settings: ContainerSettings): Promise<Runner> {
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
  const fixed = limits(settings, podman);

  async function run(command: string, mounts: Mount[], cwd: string, options: ExecOptions) {
    const name = `${PREFIX}${processTag()}.${randomUUID()}`;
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
        ...fixed,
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

  const probe = await run(":", [], "/", { timeoutMs: PROBE_TIMEOUT_MS });
  if (probe.exitCode !== 0) {
    throw new BelayError(
      "sandbox_error",
      `${basename(engine)} cannot run the image ${image}: ${probe.output.trim().slice(-600) || "it gave no answer"}`,
    );
  }
  const listed = await runEngine("ps", "--all", `--filter=name=${PREFIX}`, "--format={{.Names}}");
  const abandoned = listed.output
    .split("\n")
    .filter((name) => name.startsWith(PREFIX) && hasProcessEnded(name.split(".")[1]!));
  if (abandoned.length) await runEngine("rm", "--force", ...abandoned);

  return { run: (command, site, options) => withMounts(site, (mounts, cwd) => run(command, mounts, cwd, options)) };
}
