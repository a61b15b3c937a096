import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Caller } from "../core/context.ts";
import { BelayError, messageOf } from "../core/errors.ts";
import type { Plugin, PluginHost } from "../core/plugin.ts";
import type { Environment, ExecOptions, Workspace } from "../core/workspace.ts";
import { fields, refuse } from "../lib/check.ts";
import { createEnvironment } from "./environment.ts";
import { layeredFiles } from "./layered.ts";
import { type Layout, layoutOf } from "./layout.ts";
import type { Folder, OnDisk } from "./local/confine.ts";
import { localFiles, type ResolvingFiles } from "./local/files.ts";
import { removeTree } from "./local/remove-tree.ts";
import type { RoomsCopied, RoomsToCopy } from "./migrate.ts";
import { projectFinder } from "./project.ts";
import { ownerOf, roomPath, roomScope, SESSIONS, USERS } from "./rooms.ts";
import { PROJECT_MOUNT, ROOM_MOUNT, type Runner } from "./runner.ts";
import { type SandboxSettings, type WorkspaceSettings, workspaceChecks } from "./settings.ts";
import type { Copies } from "./store/copies.ts";
import { storedFiles } from "./store/files.ts";

export type { RoomsCopied, RoomsToCopy } from "./migrate.ts";
export { type Isolation, type SandboxSettings, type WorkspaceSettings, workspaceChecks } from "./settings.ts";

async function startRunner(sandbox: SandboxSettings | undefined, secrets: string[]): Promise<Runner> {
  if (!sandbox) return (await import("./host.ts")).hostRunner();
  const settings = sandbox === "bubblewrap" ? { kind: sandbox } : sandbox;
  if (settings.kind === "container") return (await import("./sandbox/container.ts")).startContainers(settings);
  return (await import("./sandbox/bubblewrap.ts")).startBubblewrap(settings, secrets);
}

/** Runs an empty command in the sandbox. Rejects with a `sandbox_error` that says what is missing. */
export async function probeSandbox(sandbox: Exclude<SandboxSettings, false>): Promise<void> {
  await startRunner(sandbox, []);
}

/** Copies every local room into a store. It can be run again, and never undoes a change made there. */
export async function copyRoomsToStore(options: RoomsToCopy): Promise<RoomsCopied> {
  return (await import("./migrate.ts")).copyRooms(options);
}

function prepareFolders({ workspace }: WorkspaceSettings, storeFile: string | undefined): Layout {
  try {
    mkdirSync(workspace, { recursive: true });
  } catch (error) {
    const message = `workspace must name a folder, but ${workspace} cannot be made (${messageOf(error)}).`;
    throw new BelayError("invalid_config", message);
  }
  return layoutOf({ workspace, store: storeFile });
}

const workspaceSettings = fields(workspaceChecks, { required: ["workspace"] });

/**
 * Gives every caller a room over the shared files, and runs their commands. Most other built-ins need it.
 *
 * @example
 * await createReActAgent({ model, plugins: [workspace({ workspace: "./desk" }), files()] });
 */
export function workspace(settings: WorkspaceSettings): Plugin {
  refuse("invalid_config", "The plugin cannot be created", workspaceSettings(settings, ["workspace"]));
  const { isolation = "user", sandbox } = settings;
  const inStore = settings.filesystem === "store";
  const sandboxed = Boolean(sandbox);
  const mountedAt = (path: string) => (sandboxed ? [path] : []);
  let host: PluginHost;
  let layout: Layout;
  let projectOf: (caller: Caller) => Folder | undefined;
  let shared: ResolvingFiles;
  let started: Promise<Runner> | undefined;
  let copies: Promise<Copies> | undefined;

  const runner = () => (started ??= startRunner(sandbox, layout.secrets));
  const roomCopies = () =>
    (copies ??= import("./store/copies.ts").then((module) => module.openRoomCopies(host.store.files)));
  const running = () => join(layout.workspace.root, USERS, ".running");

  function roomFolder(owner: Caller): Folder {
    const path = roomPath(owner);
    if (!path) return layout.workspace;
    const holdsSessions = isolation === "session" && !owner.sessionId;
    return { root: join(layout.workspace.root, path), hidden: holdsSessions ? [SESSIONS] : [] };
  }

  function open(caller: Caller): Workspace {
    const { definition } = layout;
    const owner = ownerOf(caller, isolation);
    const scope = inStore ? roomScope(host.name, owner) : undefined;
    const folder = roomFolder(owner);
    const isWorkspace = !scope && folder === layout.workspace;
    const own = scope
      ? storedFiles(host.store.files, scope)
      : localFiles(folder, mountedAt(ROOM_MOUNT), { guardsDefinition: sandboxed });

    async function exec(command: string, options: ExecOptions, within?: Folder) {
      const { run } = await runner();
      const site = { room: folder, definition, project: within, running: running() };
      if (!scope || (within && !sandboxed)) return run(command, site, options);
      // A copy keeps its own markers of running commands, so that the workspace may be read-only.
      const markers = within?.root === definition.root ? { running: site.running } : {};
      return (await roomCopies()).change(scope, (copy) => run(command, { ...site, ...copy, ...markers }, options));
    }

    let project: Environment | undefined;
    function openProject(): Environment | undefined {
      const within = projectOf(caller);
      if (!within) return undefined;
      return createEnvironment({
        files: localFiles(within, mountedAt(PROJECT_MOUNT)),
        sandboxed,
        defines: within.root === definition.root,
        onDisk: (use) => use([within]),
        runner,
        exec: (line, options) => exec(line, options, within),
      });
    }

    const onDisk: OnDisk = async (use) => {
      if (scope) return (await roomCopies()).read(scope, (copy) => use([copy.room, definition]));
      return use(isWorkspace ? [folder] : [folder, definition]);
    };
    const files = isWorkspace ? own : layeredFiles(own, shared, [folder.root, ...mountedAt(ROOM_MOUNT)]);
    return {
      ...createEnvironment({
        files,
        sandboxed,
        defines: true,
        onDisk,
        runner,
        exec: (line, options) => exec(line, options),
      }),
      id: `${host.name}:${roomPath(owner)}`,
      owner,
      shellPaths: sandboxed ? { shared: ROOM_MOUNT, room: ROOM_MOUNT } : { shared: definition.root, room: own.folder },
      shared,
      own: isWorkspace ? undefined : own,
      // Found on first use, so that a session whose project is gone can still be read and deleted.
      get project() {
        project ??= openProject();
        return project;
      },
    };
  }

  const erase = (owner: Caller) => removeTree(roomFolder(owner).root);

  return {
    name: "workspace",
    async start(given) {
      host = given;
      layout = prepareFolders(settings, host.store.file);
      projectOf = projectFinder(settings.project, layout);
      shared = localFiles(layout.definition);
      if (sandboxed) await runner();
      if (statSync(running(), { throwIfNoEntry: false })) {
        const { removeAbandoned } = await import("./placeholders.ts");
        await removeAbandoned(running());
      }
    },
    async stop() {
      await (await copies)?.discard();
    },
    workspace: open,
    async eraseUser(userId) {
      if (!userId) return;
      await erase({ userId });
      await (await copies)?.discard((scope) => scope.userId === userId);
    },
    async eraseSession(caller) {
      const owner = ownerOf(caller, isolation);
      if (!owner.sessionId) return;
      await (inStore ? (await roomCopies()).erase(roomScope(host.name, owner)) : erase(owner));
    },
  };
}
