import { basename, join } from "node:path";
import { errorMessage, type FileInfo, type Logger } from "../../kit.ts";
import { type ChangeTracker, trackChanges } from "./change-tracker.ts";
import {
  isSkillFile,
  type LayerLocation,
  lastSegment,
  MAX_SKILL_BYTES,
  readHeader,
  type Skill,
  skillKey,
} from "./skill.ts";

/** Skills may be grouped in folders, as in `skills/documents/pdf/SKILL.md`. */
const MAX_DEPTH = 3;

/** Finds the skills of one layer, and reads them again only when they change. */
export interface LayerScanner {
  /** Returns the same array until a skill changes, so that callers can compare by identity. */
  skills(files: LayerLocation["files"]): Promise<readonly Skill[]>;
  close(): void;
}

export const NO_SKILLS: readonly Skill[] = [];

type ListFolder = (dir: string) => Promise<FileInfo[]>;

export function createLayerScanner({ kind, base }: Omit<LayerLocation, "files">, warn: Logger["warn"]): LayerScanner {
  /** The files that were read, by path. An entry with no `skill` is a broken file that was already warned about. */
  let loaded = new Map<string, { version: string; skill?: Skill }>();
  let skills = NO_SKILLS;
  let tracker: ChangeTracker | undefined;
  let latest: Promise<readonly Skill[]> = Promise.resolve(skills);
  let queued = false;
  let closed = false;

  function warnSkipped(files: LayerLocation["files"], path: string, why: string): void {
    const shown = files.folder ? join(files.folder, path) : path;
    warn({ path: shown }, `The skill ${shown} is skipped: ${why}`);
  }

  async function findSkillFiles(listFolder: ListFolder, dir: string, depth: number): Promise<FileInfo[]> {
    const entries = await listFolder(dir);
    const found = entries.filter((entry) => entry.kind === "file" && isSkillFile(entry.path));
    // A source may itself be one skill. In a workspace, a stray skills/SKILL.md must not hide the skills beside it.
    if (found.length && (depth > 0 || kind === "source")) {
      return [found.find(({ path }) => path.endsWith("SKILL.md")) ?? found[0]!];
    }
    const below: FileInfo[] = [];
    for (const entry of depth < MAX_DEPTH ? entries : []) {
      if (entry.kind !== "directory" || /^(\.|node_modules$|__MACOSX$)/.test(lastSegment(entry.path))) continue;
      below.push(...(await findSkillFiles(listFolder, entry.path, depth + 1)));
    }
    return below;
  }

  async function readSkill(
    files: LayerLocation["files"],
    { path, size, version }: FileInfo,
  ): Promise<Skill | undefined> {
    const dir = path.slice(0, Math.max(0, path.lastIndexOf("/")));
    try {
      if (size > MAX_SKILL_BYTES) throw new Error("it is over 1 MB; move text to other files of the skill");
      // A repository could link a skill to a file of secrets, whose first lines would then be its description.
      const real = (await files.locate?.(path))?.path ?? path;
      if (!/\.md$/i.test(real)) throw new Error("it is a link to a file that is not Markdown");
      const header = await readHeader(await files.read(path), lastSegment(dir) || basename(files.folder ?? "skill"));
      return { ...header, dir, file: path, version };
    } catch (error) {
      warnSkipped(files, path, errorMessage(error));
      return undefined;
    }
  }

  async function scan(files: LayerLocation["files"], listFolder: ListFolder): Promise<void> {
    const before = loaded;
    const current: typeof loaded = new Map();
    let changed = false;
    for (const info of await findSkillFiles(listFolder, base, 0)) {
      const known = before.get(info.path);
      if (known?.version === info.version) {
        current.set(info.path, known);
        continue;
      }
      changed = true;
      current.set(info.path, { version: info.version, skill: await readSkill(files, info) });
    }
    loaded = current;
    if (!changed && current.size === before.size) return;

    const byName = new Map<string, Skill>();
    for (const { skill } of current.values()) {
      if (!skill) continue;
      const key = skillKey(skill.name);
      const duplicate = byName.get(key);
      // When two folders hold the same skill, prefer the one named after it. The other is probably a copy.
      const isPreferred =
        !duplicate || (skillKey(lastSegment(skill.dir)) === key && skillKey(lastSegment(duplicate.dir)) !== key);
      if (isPreferred) byName.set(key, skill);
      if (duplicate)
        warnSkipped(files, (isPreferred ? duplicate : skill).file, `${byName.get(key)!.file} has the same name`);
    }
    skills = byName.size ? [...byName.values()] : NO_SKILLS;
  }

  async function scanDisk(files: LayerLocation["files"], folder: string): Promise<void> {
    if (tracker && !(await tracker.hasChanged())) return;
    tracker?.close();
    tracker = undefined;
    const next = trackChanges(join(folder, base));
    await scan(files, async (dir) => {
      next.track(join(folder, dir), "directory");
      try {
        const entries = await files.list(dir);
        // Use the tracker's version. The listing's is older, and could hide an edit made between the two.
        return entries.map((entry) =>
          isSkillFile(entry.path) ? { ...entry, version: next.track(join(folder, entry.path), "file") } : entry,
        );
      } catch (error) {
        warnSkipped(files, dir, errorMessage(error));
        return [];
      }
    });
    tracker = next;
    if (closed) next.close();
  }

  /** Scans a workspace that is kept in the store. It has no notifications, so each scan makes one recursive listing. */
  async function scanStore(files: LayerLocation["files"]): Promise<void> {
    const children = new Map<string, Map<string, FileInfo>>();
    for (const info of await files.list(base, { recursive: true })) {
      for (let entry = info; entry.path.length > base.length; ) {
        const parent = entry.path.slice(0, Math.max(0, entry.path.lastIndexOf("/")));
        children.set(parent, (children.get(parent) ?? new Map()).set(entry.path, entry));
        entry = { ...entry, path: parent, kind: "directory" };
      }
    }
    await scan(files, async (dir) => [...(children.get(dir)?.values() ?? [])]);
  }

  return {
    skills(files) {
      // A running scan may have missed an edit, so callers wait for the next scan, and share it.
      if (queued) return latest;
      queued = true;
      const refresh = async () => {
        queued = false;
        await (files.folder ? scanDisk(files, files.folder) : scanStore(files));
        return skills;
      };
      latest = latest.then(refresh, refresh);
      return latest;
    },
    close() {
      closed = true;
      tracker?.close();
    },
  };
}
