import { mkdirSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Caller } from "../core/context.ts";
import { BelayError, messageOf } from "../core/errors.ts";
import type { Plugin, PluginHost } from "../core/plugin.ts";
import type { Environment, ExecOptions, ExecResult, Workspace } from "../core/workspace.ts";
import { fields, refuse } from "../lib/check.ts";
import { createEnvironment } from "./environment.ts";
import { layeredFiles } from "./layered.ts";
import { type Layout, layoutOf } from "./layout.ts";
import type { Folder, OnDisk } from "./local/confine.ts";
import { localFiles, type ResolvingFiles } from "./local/files.ts";
import { removeTree } from "./local/remove-tree.ts";
import type { RoomsCopied, RoomsToCopy } from "./migrate.ts";
import { projectFinder } from "./project.ts";
import type { RemoteRunner } from "./remote/runner.ts";
import { ownerOf, roomPath, roomScope, SESSIONS, USERS } from "./rooms.ts";
import { PROJECT_MOUNT, ROOM_MOUNT, type Runner } from "./runner.ts";
import { describeSandbox, isRemote, type WorkspaceSettings, workspaceChecks } from "./settings.ts";
import { startRunner } from "./start-runner.ts";
import type { Copies } from "./store/copies.ts";
import { storedFiles } from "./store/files.ts";

export {
  describeSandbox,
  type WorkspaceSettings,
  workspaceChecks,
} from "./settings.ts";
export { probeSandbox } from "./start-runner.ts";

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

function pathsInSandbox({ sandbox, project }: WorkspaceSettings): Workspace["shellPaths"] {
  if (!isRemote(sandbox)) return { shared: ROOM_MOUNT, room: ROOM_MOUNT, ...(project && { project: PROJECT_MOUNT }) };
  // A remote sandbox has one folder, wherever that is: a copy of the project, or else of the room.
  return project ? {} : { shared: ".", room: "." };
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
  const remote = isRemote(sandbox) ? sandbox : undefined;
  const mountedAt = (path: string) => (sandboxed && !remote ? [path] : []);
  const sandboxPaths = pathsInSandbox(settings);
  let host: PluginHost;
  let layout: Layout;
  let projectOf: (caller: Caller) => Folder | undefined;
  let shared: ResolvingFiles;
  let started: Promise<Runner> | undefined;
  let copies: Promise<Copies> | undefined;
  let remoteRunner: RemoteRunner | undefined;

  const runner = () => (started ??= startRunner(sandbox, layout.secrets, inStore ? tmpdir() : layout.workspace.root));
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

    const id = `${host.name}:${roomPath(owner)}`;

    async function exec(command: string, options: ExecOptions, projectFolder?: Folder): Promise<ExecResult> {
      if (remoteRunner)
        return remoteRunner(command, { room: { id, ...owner }, files: projectFolder ? project! : room }, options);
      const { run } = await runner();
      const folders = { room: folder, definition, project: projectFolder, running: running() };
      if (!scope || (projectFolder && !sandboxed)) return run(command, folders, options);
      // A copy keeps its own markers of running commands, so that the workspace may be read-only.
      const markers = projectFolder?.root === definition.root ? { running: folders.running } : {};
      return (await roomCopies()).change(scope, (copy) => run(command, { ...folders, ...copy, ...markers }, options));
    }

    let project: Environment | undefined;
    function openProject(): Environment | undefined {
      const projectFolder = projectOf(caller);
      if (!projectFolder) return undefined;
      return createEnvironment({
        files: localFiles(projectFolder, mountedAt(PROJECT_MOUNT)),
        sandboxed,
        defines: projectFolder.root === definition.root,
        onDisk: (use) => use([projectFolder]),
        runner,
        exec: (line, options) => exec(line, options, projectFolder),
      });
    }

    const onDisk: OnDisk = async (use) => {
      if (scope) return (await roomCopies()).read(scope, (copy) => use([copy.room, definition]));
      return use(isWorkspace ? [folder] : [folder, definition]);
    };
    const files = isWorkspace ? own : layeredFiles(own, shared, [folder.root, ...mountedAt(ROOM_MOUNT)]);
    const room = createEnvironment({
      files,
      sandboxed,
      defines: true,
      onDisk,
      runner,
      exec: (line, options) => exec(line, options),
    });
    return {
      ...room,
      id,
      owner,
      sandbox: describeSandbox(sandbox),
      shellPaths: sandboxed ? sandboxPaths : { shared: definition.root, room: own.folder },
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
      if (remote) remoteRunner = await (await import("./remote/runner.ts")).startRemote(remote, host.logger);
      else if (sandboxed) {
        const { warning } = await runner();
        if (warning) host.logger.warn({}, warning);
      }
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
