import { type Content, clip, decodeText, frontMatter, paginate, type Workspace } from "../../kit.ts";
import { formatSkillLine } from "./catalog.ts";
import type { CallerSkills } from "./library.ts";
import { shellFolderOf } from "./scripts.ts";
import { joinPath, listSkillFiles, normalizeSkillPath, type Skill, type SkillFiles } from "./skill.ts";

export interface LoadArgs {
  name: string;
  path?: string;
  offset?: number;
}

const MAX_FILE_BYTES = 5 * 1024 * 1024;
const MAX_LISTED = 60;
/** The placeholders that skills written for Claude Code and similar tools use for their own folder. */
const FOLDER_PLACEHOLDER = /\$\{(?:CLAUDE_)?SKILL_(?:DIR|ROOT)\}|\$CLAUDE_SKILL_DIR\b|\{baseDir\}/g;

export async function loadSkill(
  { name, path, offset }: LoadArgs,
  view: CallerSkills,
  { workspace, canExecute }: { workspace: Workspace; canExecute: boolean },
): Promise<Content> {
  const entry = view.catalog.get(name);
  if (!entry) {
    const closest = view.catalog.search(name).map((skill) => formatSkillLine(skill, 80));
    const advice = closest.length ? `The closest:\n${closest.join("\n")}` : "No skill has those words either.";
    throw new Error(`No skill is named "${clip(name, 100)}". ${advice}`);
  }
  const { skill } = entry;
  const location = view.locations[entry.layer]!;
  const relativePath = normalizeSkillPath(path ?? "");
  if (relativePath !== "" && relativePath.toLowerCase() !== "skill.md")
    return readSkillFile(location.files, skill, relativePath, { offset, canExecute });

  const [text, files] = await Promise.all([location.files.read(skill.file), listSkillFiles(location.files, skill)]);
  const body = (await frontMatter.parse(text)).body || skill.description;
  if (files.length === 0) return paginate(body, offset);
  const { folder, why } = canExecute ? await shellFolderOf(location, skill, files, workspace) : {};
  const where = folder ? `\nFor execute, they are in ${folder}` : `\nexecute cannot reach them: ${why}.`;
  const page = paginate(folder ? body.replace(FOLDER_PLACEHOLDER, () => folder) : body, offset);
  return offset
    ? page
    : `${page}\n\n---\nFiles of this skill (load_skill with path): ${formatFileList(files)}${canExecute ? where : ""}`;
}

function formatFileList(files: { path: string }[]): string {
  const depth = (path: string) => path.split("/").length;
  const paths = files.map(({ path }) => path).sort((a, b) => depth(a) - depth(b));
  const more = paths.length > MAX_LISTED ? `, and ${paths.length - MAX_LISTED} more (give a folder as the path)` : "";
  return paths.slice(0, MAX_LISTED).join(", ") + more;
}

async function readSkillFile(
  files: SkillFiles,
  skill: Skill,
  relativePath: string,
  { offset, canExecute }: { offset: number | undefined; canExecute: boolean },
): Promise<Content> {
  const path = joinPath(skill.dir, relativePath);
  const info = await files.stat(path);
  if (info?.kind !== "file") {
    const all = await listSkillFiles(files, skill);
    const below = all.filter((file) => file.path.startsWith(`${relativePath}/`));
    if (below.length) return paginate(below.map((file) => file.path).join("\n"), offset);
    throw new Error(
      `The skill ${skill.name} has no file ${clip(relativePath, 200)}. It has: ${formatFileList(all) || "only SKILL.md"}`,
    );
  }
  const advice = canExecute ? " Work on it with execute instead." : "";
  if (info.size > MAX_FILE_BYTES) throw new Error(`${relativePath} is over 5 MB.${advice}`);
  const bytes = await files.readBytes(path);
  const image = /\.(png|jpe?g|gif|webp)$/i.exec(relativePath)?.[1]?.toLowerCase().replace("jpg", "jpeg");
  if (image) return [{ type: "image", url: `data:image/${image};base64,${Buffer.from(bytes).toString("base64")}` }];
  const { text } = await decodeText(bytes);
  if (text.includes("\0")) throw new Error(`${relativePath} is not text (${info.size} bytes).${advice}`);
  return paginate(text, offset);
}
