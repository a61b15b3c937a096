import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { delimiter, dirname, resolve } from "node:path";
import { BelayError } from "../../core/errors.ts";
import { inside } from "../paths.ts";
import { inShell, localeVariables, runProcess } from "../process.ts";
import { ROOM_MOUNT, type Runner } from "../runner.ts";
import type { BubblewrapSettings } from "../settings.ts";
import { type Mount, mask, viewOf, withMounts } from "./mounts.ts";
import { findProgram, SYSTEM_PATH } from "./programs.ts";

/** With `--as-pid-1`, bwrap ends only after every process in the sandbox has. */
const ISOLATED = ["--unshare-all", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL"];
const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/** The rest of /etc may hold secrets. */
const SETTINGS = ["/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/localtime", "/etc/fonts"];
const NETWORK_SETTINGS = [
  "/etc/resolv.conf",
  "/etc/hosts",
  "/etc/nsswitch.conf",
  "/etc/ssl/certs",
  "/etc/pki/tls/certs",
  "/etc/pki/ca-trust",
];
const TMP_BYTES = 1024 ** 3;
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

/** Rejects with `sandbox_error` unless a command runs in the sandbox. */
export async function startBubblewrap(settings: BubblewrapSettings, secrets: string[]): Promise<Runner> {
  const bwrap = findProgram("bwrap");
  if (!bwrap) {
    throw new BelayError(
      "sandbox_error",
      'The sandbox needs bubblewrap, and there is no bwrap on the PATH. Install it (Linux only: apt install bubblewrap), or use { kind: "container" }.',
    );
  }
  const node = SYSTEM.some((folder) => inside(folder, process.execPath)) ? [] : [process.execPath];
  const extra = [...(settings.readOnly ?? []).map((path) => resolve(path)), ...node];
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .filter((path) => extra.some((folder) => inside(folder, path) !== undefined));
  const PATH = [...onPath, ...node.map(dirname), SYSTEM_PATH].join(":");
  const base = [
    ...[bwrap, ...ISOLATED, ...(settings.network ? ["--share-net"] : []), ...systemArguments()],
    ...[...SETTINGS, ...(settings.network ? NETWORK_SETTINGS : [])].filter(existsSync).flatMap(bindReadOnly),
    ...["--proc", "/proc", "--dev", "/dev", "--size", String(TMP_BYTES), "--tmpfs", "/tmp"],
    ...extra.flatMap(bindReadOnly),
  ];

  const probe = await runProcess({ argv: [...base, ...inShell(":")], env: { PATH } }, { timeoutMs: PROBE_TIMEOUT_MS });
  if (probe.exitCode !== 0) {
    throw new BelayError(
      "sandbox_error",
      `The bubblewrap sandbox cannot start: ${probe.output.trim() || "it gave no answer"}. It needs version 0.7 or later and user namespaces, which Docker's default profile and Ubuntu's AppArmor rules may forbid.`,
    );
  }

  return {
    run: (command, site, options) =>
      withMounts(site, (mounts, cwd) => {
        const all = mountArguments([...masksFor(secrets, [...SYSTEM, ...extra]), ...mounts]);
        const argv = [...base, ...all, "--remount-ro", "/", "--chdir", cwd, ...inShell(command)];
        // The process is detached, so the command has no terminal that it could type into.
        return runProcess({ argv, env: { PATH, HOME: ROOM_MOUNT, ...localeVariables(), ...options.env } }, options);
      }),
    jail(program, folder) {
      const itself: Mount = { kind: "read", source: program, at: program };
      const mounts = [...masksFor(secrets, SYSTEM), itself, ...viewOf(folder, ROOM_MOUNT, "read")];
      return [bwrap, ...ISOLATED, ...systemArguments(), ...mountArguments(mounts), "--chdir", ROOM_MOUNT];
    },
  };
}
