import { basename, join } from "node:path";
import { errorMessage, type FileInfo, type Logger } from "../../kit.ts";
import { type Changes, trackChanges } from "./changes.ts";
import { isSkillFile, keyOf, lastName, MAX_SKILL_BYTES, readHeader, type Shelf, type Skill } from "./skill.ts";

/** Skills may be grouped in folders, as in `skills/documents/pdf/SKILL.md`. */
const MAX_DEPTH = 3;

/** What one shelf holds. */
export interface Layer {
  /** The same list until a skill changes. */
  skills(files: Shelf["files"]): Promise<readonly Skill[]>;
  close(): void;
}

export const NO_SKILLS: readonly Skill[] = [];

type Look = (dir: string) => Promise<FileInfo[]>;

export function createLayer({ kind, base }: Omit<Shelf, "files">, warn: Logger["warn"]): Layer {
  /** By path; with no `skill`, the file is broken and has had its warning. */
  let read = new Map<string, { version: string; skill?: Skill }>();
  let skills = NO_SKILLS;
  let changes: Changes | undefined;
  let latest: Promise<readonly Skill[]> = Promise.resolve(skills);
  let queued = false;
  let closed = false;

  function skip(files: Shelf["files"], path: string, why: string): void {
    const shown = files.folder ? join(files.folder, path) : path;
    warn({ path: shown }, `The skill ${shown} is skipped: ${why}`);
  }

  async function find(look: Look, dir: string, depth: number): Promise<FileInfo[]> {
    const entries = await look(dir);
    const found = entries.filter((entry) => entry.kind === "file" && isSkillFile(entry.path));
    // A source may be one skill, and a stray skills/SKILL.md must not hide its neighbours.
    if (found.length && (depth > 0 || kind === "source")) {
      return [found.find(({ path }) => path.endsWith("SKILL.md")) ?? found[0]!];
    }
    const below: FileInfo[] = [];
    for (const entry of depth < MAX_DEPTH ? entries : []) {
      if (entry.kind !== "directory" || /^(\.|node_modules$|__MACOSX$)/.test(lastName(entry.path))) continue;
      below.push(...(await find(look, entry.path, depth + 1)));
    }
    return below;
  }

  async function readSkill(files: Shelf["files"], { path, size, version }: FileInfo): Promise<Skill | undefined> {
    const dir = path.slice(0, Math.max(0, path.lastIndexOf("/")));
    try {
      if (size > MAX_SKILL_BYTES) throw new Error("it is over 1 MB; move text to other files of the skill");
      const header = await readHeader(await files.read(path), lastName(dir) || basename(files.folder ?? "skill"));
      return { ...header, dir, file: path, version };
    } catch (error) {
      skip(files, path, errorMessage(error));
      return undefined;
    }
  }

  async function scan(files: Shelf["files"], look: Look): Promise<void> {
    const before = read;
    const now: typeof read = new Map();
    let changed = false;
    for (const info of await find(look, base, 0)) {
      const known = before.get(info.path);
      if (known?.version !== info.version) changed = true;
      now.set(
        info.path,
        known?.version === info.version ? known : { version: info.version, skill: await readSkill(files, info) },
      );
    }
    read = now;
    if (!changed && now.size === before.size) return;

    const byName = new Map<string, Skill>();
    for (const { skill } of now.values()) {
      if (!skill) continue;
      const key = keyOf(skill.name);
      const rival = byName.get(key);
      // Of a folder and its copy, the one that is named after the skill is the original.
      const wins = !rival || (keyOf(lastName(skill.dir)) === key && keyOf(lastName(rival.dir)) !== key);
      if (wins) byName.set(key, skill);
      if (rival) skip(files, (wins ? rival : skill).file, `${byName.get(key)!.file} has the same name`);
    }
    skills = byName.size ? [...byName.values()] : NO_SKILLS;
  }

  async function scanDisk(files: Shelf["files"], folder: string): Promise<void> {
    if (changes && !(await changes.happened())) return;
    changes?.close();
    changes = undefined;
    const next = trackChanges(join(folder, base));
    await scan(files, async (dir) => {
      next.track(join(folder, dir), "directory");
      try {
        const entries = await files.list(dir);
        // The stamp is the version: the listing's is older, and could hide an edit made between the two.
        return entries.map((entry) =>
          isSkillFile(entry.path) ? { ...entry, version: next.track(join(folder, entry.path), "file") } : entry,
        );
      } catch (error) {
        skip(files, dir, errorMessage(error));
        return [];
      }
    });
    changes = next;
    if (closed) next.close();
  }

  /** In a store one listing costs less than many, and nothing else reports another machine's change. */
  async function scanStore(files: Shelf["files"]): Promise<void> {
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
      // A look that is under way may have passed an edit by, so callers share the next one.
      if (queued) return latest;
      queued = true;
      const look = async () => {
        queued = false;
        await (files.folder ? scanDisk(files, files.folder) : scanStore(files));
        return skills;
      };
      latest = latest.then(look, look);
      return latest;
    },
    close() {
      closed = true;
      changes?.close();
    },
  };
}
