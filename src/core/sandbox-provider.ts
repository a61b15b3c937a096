import type { Awaitable } from "./json.ts";
import type { ExecOptions, ExecResult } from "./workspace.ts";

/** One sandbox of a provider. It starts with an empty working folder, and relative paths are in that folder. */
export interface Sandbox {
  /**
   * Runs a line with a POSIX shell in the working folder. Several may run at once. An exit code other than 0 is a result,
   * not an error. Belay enforces the time-out and the signal itself, with a second command.
   */
  exec(command: string, options: ExecOptions): Awaitable<ExecResult>;
  /** Replaces the file, and makes the folders above it. */
  upload(path: string, bytes: Uint8Array): Awaitable<unknown>;
  /** Rejects if there is no such file. */
  download(path: string): Awaitable<Uint8Array>;
  close(): Awaitable<unknown>;
}

/**
 * Runs commands on another machine. Belay copies the room in, and its changes back. See `docs/sandboxes.md`.
 *
 * @example
 * const sandbox: SandboxProvider = { open: (room) => startMachine({ label: room.id }) };
 * await createHarnessAgent({ model, sandbox });
 */
export interface SandboxProvider {
  /** Gives a new sandbox each time. `id` is the same for every session that shares the room. */
  open(room: { id: string; userId?: string; sessionId?: string }): Awaitable<Sandbox>;
}
