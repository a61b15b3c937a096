import { BelayError, hasCode, messageOf } from "../../core/errors.ts";
import type { Logger } from "../../core/logger.ts";
import type { SandboxProvider } from "../../core/sandbox-provider.ts";
import type { Environment, ExecOptions, ExecResult } from "../../core/workspace.ts";
import { pause } from "../../lib/abort.ts";
import { withNotes } from "../process/output.ts";
import { type Closable, perScope } from "../scopes.ts";
import { type CommandSettings, isProvider } from "../settings.ts";
import { openThroughCommand } from "./command.ts";
import { openFromProvider, type RemoteSandbox, type Room } from "./sandbox.ts";
import { startSync } from "./sync.ts";

/** While a command runs, files are copied both ways after a pause of at least this long. */
const SYNC_PAUSE_MS = 3000;
const MAX_NOTES = 20;

type RemoteSettings = CommandSettings | SandboxProvider;

/** Runs a command on a copy of `files`. */
export type RemoteRunner = (
  command: string,
  place: { room: Room; files: Environment },
  options: ExecOptions,
) => Promise<ExecResult>;

interface SyncedSandbox extends Closable {
  exec: RemoteSandbox["exec"];
  copy(direction: "copyIn" | "copyBack", files: Environment): Promise<string[]>;
}

const failed = (cause: unknown) =>
  new BelayError("sandbox_error", `The sandbox failed: ${messageOf(cause)}`, { cause });

async function openSynced(settings: RemoteSettings, room: Room, logger?: Logger): Promise<SyncedSandbox> {
  const sandbox = await (isProvider(settings)
    ? openFromProvider(settings, room)
    : openThroughCommand(settings.prefix.map(String)));
  const close = () =>
    sandbox.close().catch((error) => logger?.warn({}, `A sandbox could not be closed: ${messageOf(error)}`));
  const sync = await startSync(sandbox).catch(async (error) => {
    await close();
    throw failed(error);
  });
  let isLost = false;
  let last: Promise<unknown> = Promise.resolve();
  return {
    close,
    exec: sandbox.exec,
    hasEnded: () => isLost || sandbox.hasEnded(),
    copy(direction, files) {
      const copied = last.then(() => sync[direction](files));
      last = copied.catch(() => {});
      return copied.then(
        (notes) => {
          isLost = false;
          return notes;
        },
        (error) => {
          if (hasCode(error, "invalid_input")) throw error;
          isLost = true;
          throw failed(error);
        },
      );
    },
  };
}

async function runSynced(sandbox: SyncedSandbox, command: string, files: Environment, options: ExecOptions) {
  const notes = new Set(await sandbox.copy("copyIn", files));
  async function copy(direction: "copyIn" | "copyBack"): Promise<void> {
    for (const note of await sandbox.copy(direction, files)) notes.add(note);
  }

  const ended = new AbortController();
  async function copyMeanwhile(): Promise<void> {
    for (let tookMs = 0; ; ) {
      await pause(Math.max(SYNC_PAUSE_MS, 5 * tookMs), ended.signal);
      const start = performance.now();
      await copy("copyBack");
      await copy("copyIn");
      tookMs = performance.now() - start;
    }
  }
  // If it fails, the last copy tries again and reports that.
  const copying = copyMeanwhile().catch(() => {});

  async function copyLast(): Promise<void> {
    ended.abort();
    await copying;
    await copy("copyBack").catch((error) => notes.add(`${messageOf(error)}. Its changes were not copied back`));
  }
  const result = await sandbox
    .exec(command, options)
    .finally(copyLast)
    .catch((error) => {
      throw options.signal?.aborted ? error : failed(error);
    });
  const more = notes.size > MAX_NOTES ? [`and ${notes.size - MAX_NOTES} more such notes`] : [];
  return withNotes(result, [...[...notes].slice(0, MAX_NOTES), ...more]);
}

/** Opens a sandbox, lists its files, and closes it. Rejects with `sandbox_error` if that fails. */
export async function probeRemote(settings: RemoteSettings): Promise<void> {
  await (await openSynced(settings, { id: "probe" })).close();
}

/** A provider is not tried at boot, since each of its sandboxes may cost money. */
export async function startRemote(settings: RemoteSettings, logger: Logger): Promise<RemoteRunner> {
  if (!isProvider(settings)) await probeRemote(settings);
  const open = (room: Room) => openSynced(settings, room, logger);
  const sharedBy = perScope(open);

  return async (command, { room, files }, options) => {
    options.signal?.throwIfAborted();
    if (options.scope) return runSynced(await sharedBy(options.scope, room), command, files, options);
    const sandbox = await open(room);
    return runSynced(sandbox, command, files, options).finally(sandbox.close);
  };
}
