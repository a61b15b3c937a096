import { clip, type Environment, type Files, frontMatter } from "../../kit.ts";

export interface SkillFiles extends Pick<Environment, "read" | "stat" | "list" | "folder" | "locate"> {
  readBytes(path: string): Promise<Uint8Array>;
}

/** Where a layer keeps its skills: in the folder `base` of `files`. */
export interface LayerLocation {
  kind: "project" | "source" | "shared" | "room";
  files: SkillFiles;
  base: string;
}

export interface SkillHeader {
  name: string;
  description: string;
  /** The skill is off, and hides a skill of the same name in the layers below. */
  disabled: boolean;
  /** Claude Code's `disable-model-invocation`: loaded only by a name that a person has given. */
  unlisted: boolean;
}

export interface Skill extends SkillHeader {
  /** Its folder, as a path in its layer's `files`. */
  dir: string;
  /** Its `SKILL.md`, however that is spelt. */
  file: string;
  version: string;
}

export const MAX_SKILL_BYTES = 1024 * 1024;
const MAX_COPY_BYTES = 50 * 1024 * 1024;
const MAX_NAME = 128;
const MAX_DESCRIPTION = 1024;

export const joinPath = (...parts: string[]): string => parts.filter(Boolean).join("/");
export const lastSegment = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
export const isSkillFile = (path: string): boolean => /(^|\/)skill\.md$/i.test(path);
/** Two skills with the same key count as the same skill. */
export const skillKey = (name: string): string => name.normalize("NFC").trim().toLowerCase();

/** As in Claude Code, the name falls back to the folder's and the description to the first paragraph. */
export async function readHeader(text: string, folderName: string): Promise<SkillHeader> {
  const { fields, body } = await frontMatter.parse(text);
  const name = frontMatter.text(fields.name) ?? folderName;
  if (name.length > MAX_NAME) throw new Error(`its name is over ${MAX_NAME} characters`);
  const disabled = frontMatter.flag(fields.disabled);
  const stated = [fields.description, fields.when_to_use].map(frontMatter.text).filter(Boolean).join(" ");
  const description = stated || firstParagraph(body);
  if (!description && !disabled) throw new Error("it has no description and no instructions");
  const unlisted = frontMatter.flag(fields["disable-model-invocation"]);
  return { name, description: clip(description, MAX_DESCRIPTION), disabled, unlisted };
}

function firstParagraph(body: string): string {
  const start = clip(body, 4096);
  const prose = start.replace(/^#.*$/gm, "").trim() || start.replace(/^#+/, "");
  return clip(frontMatter.text(prose.split(/\n\s*\n/)[0]) ?? "", 200);
}

/** A skill's files, as paths inside it, without its `SKILL.md`. */
export async function listSkillFiles(
  files: SkillFiles,
  skill: Skill,
): Promise<{ path: string; size: number; version: string }[]> {
  const all = await files.list(skill.dir, { recursive: true });
  return all
    .filter(({ kind, path }) => kind === "file" && path !== skill.file)
    .map(({ path, size, version }) => ({ path: skill.dir ? path.slice(skill.dir.length + 1) : path, size, version }))
    .filter(({ path }) => !/(^|\/)(\.git|\.DS_Store|\.gitkeep|__pycache__|node_modules)(\/|$)/.test(path));
}

/** `path` with its dots resolved. Throws if it leads out of the skill. */
export function normalizeSkillPath(path: string): string {
  const steps: string[] = [];
  let escapes = /^([\\/]|[a-z]:)|\0/i.test(path);
  for (const step of path.split(/[\\/]/)) {
    if (step === "..") escapes ||= steps.pop() === undefined;
    else if (step !== "" && step !== ".") steps.push(step);
  }
  if (escapes) throw new Error("The path must be relative, and stay inside the skill's folder.");
  return steps.join("/");
}

export async function copyFiles(from: SkillFiles, skill: Skill, to: Files, dir: string): Promise<void> {
  const files = await listSkillFiles(from, skill);
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_COPY_BYTES) {
    throw new Error(`The files of ${skill.name} are over 50 MB, too much to copy`);
  }
  for (const { path } of files) await to.write(`${dir}/${path}`, await from.readBytes(joinPath(skill.dir, path)));
}
