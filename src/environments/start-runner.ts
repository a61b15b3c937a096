import { tmpdir } from "node:os";
import type { Runner } from "./runner.ts";
import { isRemote, type SandboxSettings } from "./settings.ts";

/** What runs programs on this machine. With a remote sandbox that is the host, and only searches use it. */
export async function startRunner(
  sandbox: SandboxSettings | undefined,
  secrets: string[],
  roomsFolder: string,
): Promise<Runner> {
  if (!sandbox || isRemote(sandbox)) return (await import("./host.ts")).hostRunner();
  const settings = sandbox === "bubblewrap" ? { kind: sandbox } : sandbox;
  if (settings.kind === "container") {
    return (await import("./sandbox/container.ts")).startContainers(settings, roomsFolder);
  }
  return (await import("./sandbox/bubblewrap.ts")).startBubblewrap(settings, secrets);
}

/**
 * Runs an empty command in the sandbox. Rejects with a `sandbox_error` that says what is missing, and gives a warning
 * if the sandbox works only in part.
 */
export async function probeSandbox(
  sandbox: Exclude<SandboxSettings, false>,
  roomsFolder = tmpdir(),
): Promise<string | undefined> {
  if (!isRemote(sandbox)) return (await startRunner(sandbox, [], roomsFolder)).warning;
  await (await import("./remote/runner.ts")).probeRemote(sandbox);
  return undefined;
}
