import { type Content, clip, decodeText, frontMatter, paginate, type Workspace } from "../../kit.ts";
import { lineOf } from "./catalog.ts";
import type { View } from "./library.ts";
import { shellFolderOf } from "./scripts.ts";
import { filesOf, insideSkill, joinPath, type Reader, type Skill } from "./skill.ts";

export interface LoadArgs {
  name: string;
  path?: string;
  offset?: number;
}

const MAX_FILE_BYTES = 5 * 1024 * 1024;
const MAX_LISTED = 60;
/** How skills written for Claude Code and its like name their own folder. */
const OWN_FOLDER = /\$\{(?:CLAUDE_)?SKILL_(?:DIR|ROOT)\}|\$CLAUDE_SKILL_DIR\b|\{baseDir\}/g;

export async function loadSkill({ name, path, offset }: LoadArgs, view: View, workspace: Workspace): Promise<Content> {
  const entry = view.catalog.get(name);
  if (!entry) {
    const closest = view.catalog.search(name).map((skill) => lineOf(skill, 80));
    const advice = closest.length ? `The closest:\n${closest.join("\n")}` : "No skill has those words either.";
    throw new Error(`No skill is named "${clip(name, 100)}". ${advice}`);
  }
  const { skill } = entry;
  const shelf = view.shelves[entry.layer]!;
  const inner = insideSkill(path ?? "");
  if (inner !== "" && inner.toLowerCase() !== "skill.md") return readInner(shelf.files, skill, inner, offset);

  const [text, files] = await Promise.all([shelf.files.read(skill.file), filesOf(shelf.files, skill)]);
  const body = (await frontMatter.parse(text)).body || skill.description;
  if (files.length === 0) return paginate(body, offset);
  const { folder, why } = await shellFolderOf(shelf, skill, files, workspace);
  const where = folder ? `For execute, they are in ${folder}` : `execute cannot reach them: ${why}.`;
  const page = paginate(folder ? body.replace(OWN_FOLDER, () => folder) : body, offset);
  return offset ? page : `${page}\n\n---\nFiles of this skill (load_skill with path): ${listing(files)}\n${where}`;
}

function listing(files: { path: string }[]): string {
  const depth = (path: string) => path.split("/").length;
  const paths = files.map(({ path }) => path).sort((a, b) => depth(a) - depth(b));
  const more = paths.length > MAX_LISTED ? `, and ${paths.length - MAX_LISTED} more (give a folder as the path)` : "";
  return paths.slice(0, MAX_LISTED).join(", ") + more;
}

async function readInner(files: Reader, skill: Skill, inner: string, offset: number | undefined): Promise<Content> {
  const path = joinPath(skill.dir, inner);
  const info = await files.stat(path);
  if (info?.kind !== "file") {
    const all = await filesOf(files, skill);
    const below = all.filter((file) => file.path.startsWith(`${inner}/`));
    if (below.length) return paginate(below.map((file) => file.path).join("\n"), offset);
    throw new Error(
      `The skill ${skill.name} has no file ${clip(inner, 200)}. It has: ${listing(all) || "only SKILL.md"}`,
    );
  }
  if (info.size > MAX_FILE_BYTES) throw new Error(`${inner} is over 5 MB. Work on it with execute instead.`);
  const bytes = await files.readBytes(path);
  const image = /\.(png|jpe?g|gif|webp)$/i.exec(inner)?.[1]?.toLowerCase().replace("jpg", "jpeg");
  if (image) return [{ type: "image", url: `data:image/${image};base64,${Buffer.from(bytes).toString("base64")}` }];
  const { text } = await decodeText(bytes);
  if (text.includes("\0"))
    throw new Error(`${inner} is not text (${info.size} bytes). Work on it with execute instead.`);
  return paginate(text, offset);
}
