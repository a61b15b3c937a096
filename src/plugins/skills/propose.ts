import { frontMatter, type Workspace } from "../../kit.ts";
import { SKILLS, type View } from "./library.ts";
import { copyFiles, insideSkill, isSkillFile, keyOf, MAX_SKILL_BYTES, type Skill } from "./skill.ts";

export interface Proposal {
  name: string;
  description?: string;
  content?: string;
  files?: Record<string, string | null>;
  remove?: boolean;
}

/** Runs once a person has approved. It touches the caller's own layer alone, and running it twice does no harm. */
export async function applyProposal(proposal: Proposal, view: View, workspace: Workspace): Promise<string> {
  const target = workspace.own ?? workspace.shared;
  const entry = view.catalog.get(proposal.name);
  const name = entry?.skill.name ?? proposal.name.trim();
  const named = (skills: readonly Skill[]) => skills.find((skill) => keyOf(skill.name) === keyOf(name));
  const mine = named(view.layers.at(-1)!);
  const dir = mine?.dir ?? freeFolder(name, view.layers.at(-1)!);
  const file = mine?.file ?? `${dir}/SKILL.md`;

  if (proposal.remove) {
    if (!entry) throw new Error(`No skill is named "${name}".`);
    if (mine) await target.remove(dir);
    // A lower layer is not this caller's to change, so its skill is hidden instead.
    if (view.layers.slice(0, -1).some(named)) await target.write(file, skillFile({ name, disabled: true }, ""));
    return `The skill ${name} is removed.`;
  }

  const old = entry && { skill: entry.skill, files: view.shelves[entry.layer]!.files };
  const before = await frontMatter.parse(old ? await old.files.read(old.skill.file) : "");
  const given = await frontMatter.parse(proposal.content ?? "");
  const body = given.body || before.body;
  const description =
    frontMatter.text(proposal.description) ??
    frontMatter.text(given.fields.description) ??
    frontMatter.text(before.fields.description) ??
    old?.skill.description;
  if (!description || !body) throw new Error("A new skill needs a description and content.");
  const text = skillFile({ name, description, ...others(before.fields), ...others(given.fields) }, body);
  if (Buffer.byteLength(text) > MAX_SKILL_BYTES) throw new Error("The content is over 1 MB. Move some of it to files.");
  const changes = Object.entries(proposal.files ?? {}).map(([path, content]) => {
    const inner = insideSkill(path);
    if (inner === "" || isSkillFile(inner)) throw new Error("files takes the other files; SKILL.md is the content.");
    return { path: `${dir}/${inner}`, content };
  });

  if (old && old.skill !== mine) await copyFiles(old.files, old.skill, target, dir);
  for (const { path, content } of changes) await (content === null ? target.remove(path) : target.write(path, content));
  // Last, so that the skill is never live without its files.
  await target.write(file, text);
  return `The skill ${name} is ${old ? "changed" : "saved"}, and load_skill has it now.`;
}

function others({ name, description, disabled, ...rest }: Record<string, unknown>): Record<string, unknown> {
  return rest;
}

/** JSON is YAML, and keeps any text from becoming a key. */
function skillFile(fields: Record<string, unknown>, body: string): string {
  const plain = (value: unknown) => typeof value === "string" && /^\p{L}[\p{L}\p{N} .,，。-]*$/u.test(value);
  const lines = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${plain(value) ? value : JSON.stringify(value)}`);
  return `---\n${lines.join("\n")}\n---\n\n${body}\n`;
}

/** Not another skill's folder, nor one that groups others. */
function freeFolder(name: string, neighbours: readonly Skill[]): string {
  const stem = `${SKILLS}/${name
    .replace(/[^\p{L}\p{N}_-]+/gu, "-")
    .slice(0, 64)
    .toWellFormed()}`;
  const taken = (dir: string) => neighbours.some((skill) => keyOf(`${skill.dir}/`).startsWith(keyOf(`${dir}/`)));
  let dir = stem;
  for (let nth = 2; taken(dir); nth++) dir = `${stem}-${nth}`;
  return dir;
}
