import type { SandboxScope } from "../core/workspace.ts";

export interface Closable {
  /** Whether it has ended by itself, and cannot be used again. */
  hasEnded(): boolean;
  close(): Promise<void>;
}

/** Gives the function that finds what a scope's commands share. It is opened on first use, and again if it has ended. */
export function perScope<T extends Closable, Args extends unknown[] = []>(
  open: (...args: Args) => Promise<T>,
): (scope: SandboxScope, ...args: Args) => Promise<T> {
  const latest = new WeakMap<SandboxScope, Promise<T>>();
  const opened = (scope: SandboxScope) => latest.get(scope)?.catch(() => undefined);

  return (scope, ...args) => {
    if (!latest.has(scope)) scope.defer(async () => (await opened(scope))?.close());
    const before = opened(scope);
    const next = (async () => {
      const shared = await before;
      if (shared && !shared.hasEnded()) return shared;
      await shared?.close();
      return open(...args);
    })();
    latest.set(scope, next);
    return next;
  };
}
