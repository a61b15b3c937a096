import { randomUUID } from "node:crypto";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { join, posix } from "node:path";
import { BelayError } from "../../core/errors.ts";
import { DEFINITION, type ExecResult } from "../../core/workspace.ts";
import { confine, type Folder } from "../local/confine.ts";
import { isPlaceholder, markPlaceholder } from "../local/placeholder-mark.ts";
import { foldersAbove, isDefinition, isUnderAny } from "../paths.ts";
import { withPlaceholders } from "../placeholders.ts";
import { withNotes } from "../process/output.ts";
import { USERS } from "../rooms.ts";
import { type CommandFolders, PROJECT_MOUNT, ROOM_MOUNT } from "../runner.ts";
import { namesServers, TOOLS_FILE } from "../servers-file.ts";

export type BindMount = { kind: "write" | "read"; source: string; at: string };

/** In order: each goes over those before it. An `empty` folder is read-only, and may have mounts beneath it. */
export type Mount = BindMount | { kind: "empty"; at: string };

const entry = (path: string) => lstatSync(path, { throwIfNoEntry: false });

/** Covers a file or folder with an empty one. */
export const mask = (at: string, stats: Stats): Mount =>
  stats.isDirectory() ? { kind: "empty", at } : { kind: "read", source: "/dev/null", at };

/** The hidden paths, with each one that ends in `*` replaced by those that match it now. */
function hiddenPathsOf({ root, hidden }: Folder): string[] {
  return hidden.flatMap((path) => {
    if (!path.endsWith("*")) return [path];
    const above = posix.dirname(path);
    const names = existsSync(join(root, above)) ? readdirSync(join(root, above)) : [];
    return names.map((name) => posix.join(above, name)).filter(isUnderAny([path]));
  });
}

/** Shows a folder, with its hidden parts covered. */
export function viewOf(folder: Folder, at: string, kind: "write" | "read"): Mount[] {
  const present = hiddenPathsOf(folder).filter((path) => entry(join(folder.root, path))?.isSymbolicLink() === false);
  const hidden = present.filter((path) => !foldersAbove(path).some((above) => present.includes(above)));
  // Renaming a parent folder would move a hidden file to a visible path. A mount point cannot be renamed.
  const pinned = [...new Set(hidden.flatMap(foldersAbove))];
  return [
    { kind, source: folder.root, at },
    ...pinned.map((path): Mount => ({ kind, source: join(folder.root, path), at: `${at}/${path}` })),
    ...hidden.map((path) => mask(`${at}/${path}`, entry(join(folder.root, path))!)),
  ];
}

/** What a layer has at `path`, unless it is a link that leads out. */
function sourceIn(layer: Folder, path: string): { source: string; stats: Stats } | undefined {
  let source = join(layer.root, path);
  let stats = entry(source);
  if (stats?.isSymbolicLink()) {
    try {
      source = join(layer.root, confine(layer).resolve(path));
    } catch {
      return undefined;
    }
    // A command can change a room's links between this look and the mount, but not the shared definition's.
    stats = layer.only && entry(source);
  }
  const isEmpty = stats && (stats.isDirectory() ? !readdirSync(source).length : isPlaceholder(path, stats));
  return stats && !isEmpty ? { source, stats } : undefined;
}

/** Read-only mounts that show `path` as the file tools do: the room's files over the shared ones. */
function mergedMounts(layers: Folder[], path: string, at: string): Mount[] {
  const holders = layers.flatMap((layer) => {
    const found = sourceIn(layer, path);
    return found ? [{ layer, ...found }] : [];
  });
  const [top, beneath] = holders;
  if (!top) return [];
  const isToolsFile = path.toLowerCase() === TOOLS_FILE && top.stats.isFile();
  if (isToolsFile && namesServers(readFileSync(top.source))) return [mask(at, top.stats)];
  if (!beneath?.stats.isDirectory() || !top.stats.isDirectory()) return [{ kind: "read", source: top.source, at }];
  const names = new Set(holders.flatMap(({ source }) => readdirSync(source)));
  return [
    { kind: "empty", at },
    ...[...names].flatMap((name) => mergedMounts(layers, `${path}/${name}`, `${at}/${name}`)),
  ];
}

/** The definition's names in a folder, as they are spelled there. */
const definitionNamesIn = (root: string) => readdirSync(root).filter(isDefinition);

function definitionMounts(folder: Folder, names: string[], definition: Folder, at: string): Mount[] {
  const layers = folder.root === definition.root ? [definition] : [folder, definition];
  return names.flatMap((name) => {
    if (entry(join(folder.root, name))?.isSymbolicLink()) {
      throw new BelayError(
        "sandbox_error",
        `${name} is a symbolic link, which a sandbox cannot keep from being replaced. Put the file itself there.`,
      );
    }
    const mounts = mergedMounts(layers, name, `${at}/${name}`);
    return mounts.length ? mounts : [{ kind: "read", source: join(folder.root, name), at: `${at}/${name}` }];
  });
}

function createPlaceholders(root: string): void {
  for (const name of DEFINITION.filter((each) => !entry(join(root, each)))) {
    if (name.includes(".")) writeFileSync(join(root, name), "", { flag: "wx" });
    else mkdirSync(join(root, name));
    markPlaceholder(root, name);
  }
}

/** No mount covers every other spelling, such as `agents.md`, so one that a command has made is renamed. */
function renameNewDefinitions(root: string, before: string[]): string[] {
  return definitionNamesIn(root)
    .filter((name) => !before.includes(name))
    .map((name) => {
      const aside = `rejected-${randomUUID().slice(0, 8)}-${name}`;
      renameSync(join(root, name), join(root, aside));
      return `${name} would define the agent, so it was renamed ${aside}`;
    });
}

/** Calls `run` with the mounts of a command, and the folder that it starts in. */
export function withMounts(
  folders: CommandFolders,
  run: (mounts: Mount[], cwd: string) => Promise<ExecResult>,
): Promise<ExecResult> {
  const { room, project, definition, running } = folders;
  const views = [{ folder: room, at: ROOM_MOUNT }, ...(project ? [{ folder: project, at: PROJECT_MOUNT }] : [])];
  const defining = views.filter(({ folder }) => folder === room || folder.root === definition.root);
  if (!existsSync(room.root)) mkdirSync(room.root, { recursive: true });
  // Rooms made while the command runs must be covered too.
  if (views.some(({ folder }) => folder.root === definition.root)) {
    mkdirSync(join(definition.root, USERS), { recursive: true });
  }

  async function start(): Promise<ExecResult> {
    const guarded = defining.map((view) => ({ ...view, names: definitionNamesIn(view.folder.root) }));
    const mounts = [
      ...views.flatMap(({ folder, at }) => viewOf(folder, at, "write")),
      ...guarded.flatMap(({ folder, names, at }) => definitionMounts(folder, names, definition, at)),
    ];
    let notes: string[] = [];
    const result = await run(mounts, views.at(-1)!.at).finally(() => {
      notes = guarded.flatMap(({ folder, names }) => renameNewDefinitions(folder.root, names));
    });
    return withNotes(result, notes);
  }

  /** Starts the command once each of `roots` has its placeholders. */
  function startWithPlaceholders([root, ...rest]: string[]): Promise<ExecResult> {
    if (root === undefined) return start();
    const create = () => createPlaceholders(root);
    return withPlaceholders(running, root, create, () => startWithPlaceholders(rest));
  }
  return startWithPlaceholders(defining.map(({ folder }) => folder.root).reverse());
}
