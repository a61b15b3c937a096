import type { Store } from "../../core/store.ts";
import type { Environment, Files, Workspace } from "../../core/workspace.ts";
import { withMembers } from "../../lib/with-members.ts";
import { currentFence, type Fence, withFence } from "./fence.ts";

function guardForUser<T>(userId: string, write: (fence?: Fence) => Promise<T>): Promise<T> {
  const fence = currentFence(userId);
  return fence ? fence.guard(() => write(fence)) : write();
}

/** The store as plugins get it. What can create a user's data must pass the fence of the calling code. */
export function fencedStore(store: Store): Store {
  const files = withMembers(store.files, {
    put: (put) => (scope, path, data, options) =>
      guardForUser(scope.userId, (fence) =>
        put(scope, path, data, fence ? { ...options, ifSession: fence.lease } : options),
      ),
    remove: (remove) => (scope, path) => guardForUser(scope.userId, () => remove(scope, path)),
  });
  return withMembers(store, {
    files: () => files,
    deliver: (deliver) => (delivery) => guardForUser(delivery.key.userId, () => deliver(delivery)),
    create: (create) => (key, log) => guardForUser(key.userId, () => create(key, log)),
  });
}

/** A workspace whose writes and commands must pass `fence`. A running command is killed when the session is deleted. */
export function fencedWorkspace(workspace: Workspace, fence: Fence): Workspace {
  // A room in the store takes this from the async context. Its many writes need not each ask the store again.
  const checked: Fence = { ...fence, guard: (write) => write() };
  const guarded =
    <Args extends unknown[], T>(write: (...args: Args) => Promise<T>) =>
    (...args: Args) =>
      fence.guard(() => withFence(checked, () => write(...args)));
  const writes = { write: guarded, append: guarded, remove: guarded };
  const exec =
    (run: Environment["exec"]): Environment["exec"] =>
    (command, options) => {
      const signal = options?.signal ? AbortSignal.any([options.signal, fence.signal]) : fence.signal;
      const stopWatching = fence.watch();
      return guarded(run)(command, { ...options, signal }).finally(stopWatching);
    };

  return withMembers(workspace, {
    ...writes,
    exec,
    own: (own) => own && withMembers<Files>(own, writes),
    project: (project) => project && withMembers<Environment>(project, { exec }),
  });
}
