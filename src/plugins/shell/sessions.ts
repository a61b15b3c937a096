import type { Caller, Context, SandboxScope } from "../../kit.ts";
import type { BackgroundCommand } from "./background.ts";

/** What the shell keeps for a session in this process. Children share their root's. */
export interface ShellSession {
  readonly scope: SandboxScope;
  readonly commands: Map<string, BackgroundCommand>;
}

interface Entry extends ShellSession {
  userId: string | undefined;
  closers: (() => Promise<void>)[];
  idleTimer?: NodeJS.Timeout;
}

export interface ShellSessions {
  /** Runs `work`, and does not count the session as idle meanwhile. */
  whileBusy<T>(ctx: Context, work: () => Promise<T>): Promise<T>;
  find(ctx: Context): ShellSession | undefined;
  /** Call it inside `whileBusy`. */
  open(ctx: Context): ShellSession;
  /** Stops the background commands that these turns started, and drops their unsaved changes. */
  stopCommands(caller: Caller, turnIds: string[]): Promise<void>;
  endSession(caller: Caller): Promise<void>;
  endUser(userId: string): Promise<void>;
  endAll(): Promise<void>;
}

const keyOf = ({ userId, sessionId }: Caller) => JSON.stringify([userId ?? "", sessionId]);
const rootKeyOf = ({ userId, sessionId, parent }: Context) =>
  keyOf({ userId, sessionId: parent?.rootSessionId ?? sessionId });

export function createShellSessions(idleMs: number, maxSandboxes: number): ShellSessions {
  /** The longest idle first. */
  const entries = new Map<string, Entry>();
  const busyCounts = new Map<string, number>();
  const closing = new Set<Promise<unknown>>();

  async function close({ commands, closers }: Entry): Promise<void> {
    await Promise.all([...commands.values()].map((command) => command.stop()));
    await Promise.allSettled(closers.map((closer) => closer()));
  }

  async function end(key: string): Promise<void> {
    const entry = entries.get(key);
    if (!entry) return;
    entries.delete(key);
    clearTimeout(entry.idleTimer);
    const closed = close(entry);
    closing.add(closed);
    await closed;
    closing.delete(closed);
  }

  /** Busy sessions are never ended, so `concurrency` bounds those. One with a running command goes last. */
  function endExcess(): void {
    if (entries.size <= maxSandboxes) return;
    const idle = [...entries].filter(([key]) => !busyCounts.has(key));
    const running = ({ commands }: Entry) => Number([...commands.values()].some((command) => command.isRunning()));
    idle.sort(([, a], [, b]) => running(a) - running(b));
    for (const [key] of idle.slice(0, entries.size - maxSandboxes)) void end(key);
  }

  function becomeIdle(key: string): void {
    busyCounts.delete(key);
    const entry = entries.get(key);
    if (!entry) return;
    entries.delete(key);
    if (!entry.commands.size && !entry.closers.length) return;
    entries.set(key, entry);
    entry.idleTimer = setTimeout(end, idleMs, key).unref();
    endExcess();
  }

  return {
    async whileBusy(ctx, work) {
      const key = rootKeyOf(ctx);
      busyCounts.set(key, (busyCounts.get(key) ?? 0) + 1);
      clearTimeout(entries.get(key)?.idleTimer);
      try {
        return await work();
      } finally {
        const left = busyCounts.get(key)! - 1;
        if (left) busyCounts.set(key, left);
        else becomeIdle(key);
      }
    },
    find: (ctx) => entries.get(rootKeyOf(ctx)),
    open(ctx) {
      const key = rootKeyOf(ctx);
      const closers: Entry["closers"] = [];
      const scope: SandboxScope = {
        defer(closer) {
          if (entries.get(key)?.scope === scope) closers.push(closer);
          // The session ended while its first command was starting.
          else
            Promise.resolve()
              .then(closer)
              .catch(() => {});
        },
      };
      const entry = entries.get(key) ?? { userId: ctx.userId, scope, closers, commands: new Map() };
      entries.set(key, entry);
      return entry;
    },
    async stopCommands(caller, turnIds) {
      const commands = [...(entries.get(keyOf(caller))?.commands.values() ?? [])];
      const undone = commands.filter(({ turnId }) => turnIds.includes(turnId));
      await Promise.all(undone.map((command) => command.stop({ discard: true })));
    },
    endSession: (caller) => end(keyOf(caller)),
    async endUser(userId) {
      await Promise.all([...entries].map(([key, entry]) => (entry.userId ?? "") === userId && end(key)));
    },
    async endAll() {
      await Promise.all([...closing, ...[...entries.keys()].map(end)]);
    },
  };
}
