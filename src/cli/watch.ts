// `belay serve --watch`. The server runs in a child process, because Node cannot unload a module.

import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { FSWatcher } from "chokidar";
import { messageOf } from "../core/errors.ts";
import { USERS } from "../environments/rooms.ts";
import { type Invocation, namedConfig } from "./arguments.ts";
import { readConfigFile } from "./config/file.ts";
import { MODULE_PATH } from "./config/modules.ts";
import { absolute } from "./config/paths.ts";
import { EXIT, note } from "./output.ts";
import { waitForStopSignal } from "./signals.ts";

/** An editor saves a file in several steps, and saves several files at once. */
const SETTLE_MS = 100;
const WATCHED = "WATCHED_BY_BELAY";
const SETTINGS_FILE = /^(belay\.ya?ml|\.env|tsconfig\.json)$/;

const isWithin = (folder: string, path: string) => `${path}${sep}`.startsWith(join(folder, sep));

/** Every text in the configuration, with the key that it is under. */
function textsIn(value: unknown, key = ""): { key: string; text: string }[] {
  if (typeof value === "string") return [{ key, text: value }];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, each]) => textsIn(each, name));
}

/** Watches the configuration, and the code in its folder and in the folders of the modules that it names. */
async function watchSources(invocation: Invocation, changed: (path: string) => void): Promise<FSWatcher> {
  const { values } = invocation;
  const config = resolve(namedConfig(invocation) ?? ".");
  const home = statSync(config, { throwIfNoEntry: false })?.isDirectory() ? config : dirname(config);
  // The server says what is wrong with the file.
  const file = await readConfigFile(config).catch(() => undefined);
  const paths = textsIn(file?.tree).map(({ key, text }) => ({ key, path: absolute(text, home) }));
  const modules = paths.map(({ path }) => path).filter((path) => MODULE_PATH.test(path));
  const roots = [...new Set([home, ...modules.map((path) => dirname(path))])];
  // Code that the agent writes must not restart it.
  const agentFolders = paths.filter(({ key }) => key === "workspace" || key === "project").map(({ path }) => path);
  if (values.workspace) agentFolders.push(resolve(values.workspace));
  const written = agentFolders.map((folder) => (isWithin(folder, home) ? join(folder, USERS) : folder));

  function isIgnored(path: string, isFile: boolean): boolean {
    if ([config, ...modules].some((named) => isWithin(path, named))) return false;
    if (written.some((folder) => isWithin(folder, path))) return true;
    const name = basename(path);
    if (dirname(path) === home && SETTINGS_FILE.test(name)) return false;
    return name.startsWith(".") || name === "node_modules" || (isFile && !MODULE_PATH.test(name));
  }

  const { watch } = await import("chokidar");
  const watcher = watch(roots, {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    // With no configuration to read, no module is loaded, and the folder may be a large one.
    depth: file ? undefined : 0,
    ignored: (path, stats) => isIgnored(resolve(path), stats?.isFile() ?? false),
  });
  watcher.on("error", (error) => note(`warning: a file cannot be watched: ${messageOf(error)}`));
  for (const event of ["add", "change", "unlink"] as const) watcher.on(event, changed);
  await new Promise<void>((ready) => watcher.once("ready", ready));
  return watcher;
}

function startServer(): ChildProcess {
  const args = process.argv.slice(2).filter((arg) => arg !== "--watch");
  const server = fork(process.argv[1]!, args, { env: { ...process.env, [WATCHED]: "1" } });
  server.once("exit", (code) => {
    if (code !== EXIT.done && !server.killed) note("The server has stopped. It starts again when a file changes.");
  });
  return server;
}

async function stopServer(server: ChildProcess): Promise<void> {
  if (server.kill("SIGTERM")) await once(server, "exit");
}

/** Runs `belay serve`, and runs it again whenever its configuration or code changes, until SIGTERM or Ctrl-C. */
export async function serveAndWatch(invocation: Invocation): Promise<number> {
  const stopped = waitForStopSignal().then(() => undefined);
  for (;;) {
    let changed: (path: string) => void;
    const change = new Promise<string>((resolve) => {
      changed = resolve;
    });
    // Watching starts before the server reads anything, so no change is missed between two runs.
    const watcher = await watchSources(invocation, (path) => changed(path));
    const server = startServer();
    const path = await Promise.race([stopped, change]);
    if (path) note(`${relative(process.cwd(), path)} has changed. Restarting.`);
    await Promise.all([watcher.close(), stopServer(server)]);
    if (!(await Promise.race([stopped, sleep(SETTLE_MS, true)]))) return EXIT.done;
  }
}

/** In a server that `--watch` started: drains if the watching process is killed, so that the port is freed. */
export function stopWithWatcher(): void {
  if (!process.env[WATCHED]) return;
  delete process.env[WATCHED];
  process.once("disconnect", () => process.kill(process.pid, "SIGTERM"));
}
