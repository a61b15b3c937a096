import { frontMatter, type Workspace } from "../../kit.ts";
import { type CallerSkills, SKILLS_FOLDER } from "./library.ts";
import { copyFiles, isSkillFile, MAX_SKILL_BYTES, normalizeSkillPath, type Skill, skillKey } from "./skill.ts";

export interface Proposal {
  name: string;
  description?: string;
  content?: string;
  files?: Record<string, string | null>;
  remove?: boolean;
}

/** Applies an approved proposal. It changes only the caller's own layer, and is safe to run twice. */
export async function applyProposal(proposal: Proposal, view: CallerSkills, workspace: Workspace): Promise<string> {
  const target = workspace.own ?? workspace.shared;
  const entry = view.catalog.get(proposal.name);
  const name = entry?.skill.name ?? proposal.name.trim();
  const findSameName = (skills: readonly Skill[]) => skills.find((skill) => skillKey(skill.name) === skillKey(name));
  const ownSkill = findSameName(view.layers.at(-1)!);
  const dir = ownSkill?.dir ?? freeFolder(name, view.layers.at(-1)!);
  const file = ownSkill?.file ?? `${dir}/SKILL.md`;

  if (proposal.remove) {
    if (!entry) throw new Error(`No skill is named "${name}".`);
    if (ownSkill) await target.remove(dir);
    // A lower layer is not this caller's to change, so its skill is hidden instead.
    if (view.layers.slice(0, -1).some(findSameName))
      await target.write(file, formatSkillFile({ name, disabled: true }, ""));
    return `The skill ${name} is removed.`;
  }

  const old = entry && { skill: entry.skill, files: view.locations[entry.layer]!.files };
  const before = await frontMatter.parse(old ? await old.files.read(old.skill.file) : "");
  const given = await frontMatter.parse(proposal.content ?? "");
  const body = given.body || before.body;
  const description =
    frontMatter.text(proposal.description) ??
    frontMatter.text(given.fields.description) ??
    frontMatter.text(before.fields.description) ??
    old?.skill.description;
  if (!description || !body) throw new Error("A new skill needs a description and content.");
  const text = formatSkillFile(
    { name, description, ...otherFields(before.fields), ...otherFields(given.fields) },
    body,
  );
  if (Buffer.byteLength(text) > MAX_SKILL_BYTES) throw new Error("The content is over 1 MB. Move some of it to files.");
  const changes = Object.entries(proposal.files ?? {}).map(([path, content]) => {
    const relativePath = normalizeSkillPath(path);
    if (relativePath === "" || isSkillFile(relativePath))
      throw new Error("files takes the other files; SKILL.md is the content.");
    return { path: `${dir}/${relativePath}`, content };
  });

  if (old && old.skill !== ownSkill) await copyFiles(old.files, old.skill, target, dir);
  for (const { path, content } of changes) await (content === null ? target.remove(path) : target.write(path, content));
  // Write SKILL.md last, so that the skill never loads without its files.
  await target.write(file, text);
  return `The skill ${name} is ${old ? "changed" : "saved"}, and load_skill has it now.`;
}

function otherFields({ name, description, disabled, ...rest }: Record<string, unknown>): Record<string, unknown> {
  return rest;
}

/**
 * The text of a SKILL.md. A value that is not plain words is written as JSON, which is valid YAML and cannot be read as
 * a key.
 */
function formatSkillFile(fields: Record<string, unknown>, body: string): string {
  const plain = (value: unknown) => typeof value === "string" && /^\p{L}[\p{L}\p{N} .,，。-]*$/u.test(value);
  const lines = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${plain(value) ? value : JSON.stringify(value)}`);
  return `---\n${lines.join("\n")}\n---\n\n${body}\n`;
}

/** A folder for a new skill. It is not the folder of another skill, and has none inside it. */
function freeFolder(name: string, neighbours: readonly Skill[]): string {
  const safeName = name.replace(/[^\p{L}\p{N}_-]+/gu, "-");
  const stem = `${SKILLS_FOLDER}/${safeName.slice(0, 64).toWellFormed()}`;
  const taken = (dir: string) => neighbours.some((skill) => skillKey(`${skill.dir}/`).startsWith(skillKey(`${dir}/`)));
  let dir = stem;
  for (let nth = 2; taken(dir); nth++) dir = `${stem}-${nth}`;
  return dir;
}
